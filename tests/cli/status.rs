use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sample::Sample;

#[test]
fn nothing_to_report() {
    let sample = Sample::empty();
    assert_eq!(sample.stdout(&["status"]), "No live mounts.\nNo refused saves.\n");
    assert_eq!(sample.stdout(&["status", "--json"]), "{\"mounts\":[],\"refused\":[]}\n");
}

#[test]
fn a_mount_with_a_broken_configuration_and_a_refusal() {
    let sample = Sample::gbk();
    sample.save("src/a.cpp", "int a;\n// ✅\n").unwrap_err();
    sample.write(".utf8fs.toml", "encoding = 'gkb'\n");
    let _mount = sample
        .state()
        .register_mount(&sample.root, &sample.top.join("view"), Default::default())
        .unwrap();
    let refused = sample.state().refusals().remove(0);

    let report = (sample.transcript(&["status"]))
        .replace(&refused.time, "[time]")
        .replace(refused.kept.file_stem().unwrap().to_str().unwrap(), "[name]")
        .replace(&format!("pid {}", std::process::id()), "pid [pid]");
    assert_snapshot!(report);

    let status: Value = serde_json::from_str(&sample.stdout(&["status", "--json"])).unwrap();
    assert_eq!(status["mounts"][0]["pid"], std::process::id());
    let fields = ["line", "character", "encoding", "kept"].map(|name| &status["refused"][0][name]);
    assert_eq!(json!(fields), json!([2, "U+2705", "gbk", refused.kept]));
}

#[test]
fn a_damaged_file_is_not_called_unchanged() {
    let sample = Sample::gbk();
    sample.state().keep_original(sample.root.join("src/a.cpp"), "cut short", b"old").unwrap();
    let report = sample.stdout(&["status"]);
    assert!(report.contains("may be damaged") && report.contains("original bytes"), "{report}");
    assert!(!report.contains("changes no file") && !report.contains("Delete"), "{report}");
    let status: Value = serde_json::from_str(&sample.stdout(&["status", "--json"])).unwrap();
    assert_eq!(status["refused"][0]["kind"], "damaged");
}

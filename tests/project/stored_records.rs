//! What earlier releases wrote must stay readable. Add to these fixtures, and never change one.

use std::fs;
use std::path::Path;

use utf8fs::project::Config;
use utf8fs::text::Encoding;

use crate::sample::Sample;

fn put(sample: &Sample, section: &str, name: &str, record: &str) {
    fs::write(sample.state().section(section).unwrap().join(name), record).unwrap();
}

#[test]
fn a_refusal_of_version_0_1() {
    let sample = Sample::empty();
    put(&sample, "refused", "01798878423000000000-42.txt", "// ✅\n");
    put(
        &sample,
        "refused",
        "01798878423000000000-42.json",
        r#"{"path":"/p/a.cpp","line":1,"character":"U+2705","encoding":"gbk","kept":"/old/place.txt",
            "problem":"gbk cannot hold U+2705","advice":"remove it","time":"2027-01-02T08:27:03.000Z"}"#,
    );
    put(&sample, "refused", "01798878424000000000-42.txt", "");
    put(&sample, "refused", "01798878424000000000-42.json", "{\"cut short");
    let refusals = sample.state().refusals();
    let [refused] = &refusals[..] else { panic!("{refusals:?}") };
    assert_eq!((refused.path.as_path(), refused.line), (Path::new("/p/a.cpp"), Some(1)));
    assert!(!refused.is_damage());
    assert_eq!(refused.character.as_deref(), Some("U+2705"));
    assert_eq!(fs::read_to_string(&refused.kept).unwrap(), "// ✅\n");
}

/// A record's name is a hash of a path, which each system spells in its own way.
#[cfg(unix)]
#[test]
fn remembered_formats_of_version_0_1() {
    let record =
        r#"{"encoding":"gbk","bom":false,"mixed_with":null,"content":6219714307878276222}"#;
    for (section, name) in [
        ("formats-by-path", "57c93d10b82ac80834a4968025d5b3e7.json"),
        ("formats-by-content", "68c0bd614a1e80c74ae43812070e5e72.json"),
    ] {
        let sample = Sample::empty();
        put(&sample, section, name, record);
        let found =
            sample.state().remembered_format(Path::new("/p"), Path::new("/p/a.cpp"), b"\xC2\xA9");
        let found = found.map(|found| (found.charset, found.is_current));
        assert_eq!(found, Some((Encoding::GBK.into(), true)), "{section}");
    }
}

#[test]
fn a_configuration_of_version_0_1() {
    let config = r#"
        encoding = "gbk"
        raw-programs = ["mkfont"]
        view-programs = ["rsync"]

        [[files]]
        glob = "help/cht/**"
        encoding = "big5"
        line-ending = "crlf"

        [[files]]
        glob = "testdata/**"
        raw = true
    "#;
    let Config { raw_programs, view_programs, .. } = Config::parse(config).unwrap();
    assert_eq!([raw_programs, view_programs], [["mkfont"], ["rsync"]]);
    let sample = Sample::empty();
    sample.write(".utf8fs.toml", config);
    assert_eq!(sample.save("help/cht/a.txt", "中\n").unwrap(), b"\xA4\xA4\r\n");
    assert_eq!(sample.open().legacy_encoding(Path::new("")), Some(Encoding::GBK));
    assert!(sample.open().is_untranslated(Path::new("testdata/a.txt")));
}

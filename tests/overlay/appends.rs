//! What is added to a file that was written as it is stored.

use crate::bare::Bare;
use crate::support::Scratch;
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, crlf, gbk};

#[test]
fn data_that_is_appended_in_short_records_is_stored_as_written() {
    let files = Bare::new(Scratch::new());
    let records: Vec<[u8; 8]> = (1..=60).map(|n| f64::from(n).sin().to_le_bytes()).collect();
    for first in 0..40 {
        let (name, records) = (format!("r{first}.bin"), &records[first..first + 20]);
        for (count, record) in records.iter().enumerate() {
            files.append(&name, record).unwrap();
            assert_eq!(files.read(&name).unwrap(), records[..=count].as_flattened(), "{name}");
        }
        assert_eq!(files.scratch().stored(&name), records.as_flattened());
    }
}

#[test]
fn a_new_log_patch_or_data_file_takes_additions_as_written() {
    let files = Bare::new(Scratch::new());
    let patch = b"diff --git a/a b/a\n@@ -1 +1 @@\n-\xCE\xC2\xB6\xC8\r\n+b\r\n";
    let cases: [(&str, [&[u8]; 2]); 5] = [
        ("progress.log", [b"1%\r", b"done\nnext\n"]),
        ("cut.log", [b"\xE6\xB8\xA9 \xE5\xBA", b"\xA6\n"]),
        ("two.patch", [patch, patch]),
        ("logo.png", [b"\x89PNG\r\n", b"\x1A\n\0\0\0\rIHDR\xFF\xFE\x81\n"]),
        ("records.xyz", [b"\xEE\r\t\x8FT\xED\xEA?", b"\xC3\xA9\n\xFF\0"]),
    ];
    for (name, parts) in cases {
        parts.iter().for_each(|part| files.append(name, part).unwrap());
        assert_eq!(files.scratch().stored(name), parts.concat(), "{name}");
    }
    files.scratch().put("progress.log", gbk(TEXT));
    files.append("progress.log", EDITED).unwrap();
    assert_eq!(files.scratch().stored("progress.log"), [gbk(TEXT), gbk(EDITED)].concat());
}

#[test]
fn text_that_was_written_in_stored_form_takes_additions_in_its_format() {
    let files = Bare::new(Scratch::new());
    let line = "计算楼层净高，返回以毫米为单位的数值";
    for (name, label) in
        [("a.rc", "utf-16le"), ("a.log", "utf-16le"), ("README", "gbk"), ("a.dat", "gbk")]
    {
        files.save(name, crlf(&format!("{line}\n{line}"), label)).unwrap();
        files.append(name, "温度\n").unwrap();
        assert_eq!(
            files.scratch().stored(name),
            crlf(&format!("{line}\n{line}温度\n"), label),
            "{name}"
        );
    }
    files.save("NOTES", gbk(line)).unwrap();
    files.append("NOTES", "温度").unwrap();
    assert_eq!(files.scratch().stored("NOTES"), gbk(&format!("{line}温度")));
    files.scratch().put("short.dat", gbk("名称=温度\n单位=度"));
    assert_eq!(files.view("short.dat"), "名称=温度\n单位=度");
}

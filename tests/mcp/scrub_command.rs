use std::io::{Read, Write};
use std::process::Stdio;

use crate::client::assert_mentions;
use crate::sample::{Sample, TEXT, encode};
use crate::sandbox::legacy;

#[test]
fn output_comes_while_the_input_is_still_open() {
    let sample = Sample::small();
    let mut command = sample.utf8fs("scrub");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let endless = "温".repeat(20_000);
    for (input, expected) in [
        (legacy("错误：找不到文件\n"), "错误：找不到文件\r\n"),
        ("Continue? ".into(), "Continue? "),
        (endless.clone().into(), &endless[..30_000]),
    ] {
        child.stdin.as_mut().unwrap().write_all(&input).unwrap();
        let mut output = vec![0; expected.len()];
        child.stdout.as_mut().unwrap().read_exact(&mut output).unwrap();
        assert!(output == expected.as_bytes());
    }
    let rest = child.wait_with_output().unwrap();
    assert_eq!(rest.stdout.len(), 30_000);
    assert_eq!(rest.stderr, b"scrub: 1 legacy line decoded\n");
}

#[test]
fn in_place_repairs_once_and_reports_only_counts() {
    let sample = Sample::small();
    sample.write("chat.jsonl", "{\"text\": \"秘密 \\ud83d\",  \"n\": 1.10}\r\n");
    for report in ["chat.jsonl: 1 lone surrogate replaced\n", "chat.jsonl: nothing to mend\n"] {
        let output = sample.utf8fs("scrub").args(["--json", "--in-place", "chat.jsonl"]).output();
        assert_eq!(output.unwrap().stderr, report.as_bytes());
        let mended = "{\"text\": \"秘密 \u{FFFD}\",  \"n\": 1.10}\r\n";
        assert_eq!(sample.stored("chat.jsonl"), mended.as_bytes());
    }
}

#[test]
fn in_place_refuses_what_it_would_destroy() {
    let sample = Sample::small();
    for (stored, expected) in [
        (encode(&format!("\u{FEFF}{TEXT}"), "utf-16le"), "is utf-16le"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\xFF\xFE".into(), "is not text"),
    ] {
        sample.write("file", &stored);
        let output = sample.utf8fs("scrub").args(["--in-place", "file"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_mentions(String::from_utf8_lossy(&output.stderr), expected);
        assert_eq!(sample.stored("file"), stored);
    }
}

#[test]
fn an_unusable_encoding_is_a_usage_error() {
    for label in ["klingon", "utf-16"] {
        let output = Sample::small().utf8fs("scrub").args(["--encoding", label]).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{label}");
    }
}

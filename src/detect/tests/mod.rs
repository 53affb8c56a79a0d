mod content;
mod hints;
mod not_narrow;

use super::*;

const CHINESE: &str = "// 打开串口，等待设备返回应答\nint port = 1; // 超时以毫秒为单位\n";

fn encoding(label: &str) -> Encoding {
    label.parse().unwrap()
}

fn encoded(text: &str, label: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding(label).encode(text, &mut bytes).unwrap();
    bytes
}

fn name(detection: Detection) -> String {
    detection.charset.map_or("binary".into(), |charset| charset.to_string())
}

fn alone(bytes: &[u8]) -> String {
    name(detect(bytes, &Hints::default()))
}

/// Among many files of one encoding.
fn among(neighbours: &str, bytes: &[u8]) -> Detection {
    let votes = vec![(encoding(neighbours), 101)];
    let census = || Census { directory: votes.clone(), project: votes.clone() };
    detect(bytes, &Hints { census: Some(&census), ..Hints::default() })
}

use super::*;

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    std::iter::successors(Some(seed), next).skip(2).take(len).map(|s| (s >> 56) as u8).collect()
}

#[test]
fn wide_text_is_found_with_or_without_a_bom() {
    let long = CHINESE.repeat(200);
    for label in ["utf-16le", "utf-16be", "utf-32le", "utf-32be"] {
        for text in ["a=1\r\n", "Открыть порт\n", "打开串口，等待应答。\n", &long]
        {
            for bom in [encoding(label).bom(), b""] {
                let bytes = [bom, &encoded(text, label)].concat();
                let expected = Charset { bom: !bom.is_empty(), ..encoding(label).into() };
                assert_eq!(detect(&bytes, &Hints::default()).charset, Some(expected), "{text}");
                assert!(is_binary(&bytes) && !starts_binary(&bytes));
            }
        }
    }
}

#[test]
fn an_unpaired_surrogate_is_tolerated() {
    assert_eq!(alone(b"\xFF\xFEa\0\x3D\xD8\n\0"), "utf-16le");
}

#[test]
fn noise_is_binary_even_without_a_nul() {
    for seed in 0..50 {
        for len in [200, 5000] {
            let mut bytes = noise(seed, len);
            assert_eq!(alone(&bytes), "binary");
            assert_eq!(starts_binary(&bytes), len > HEAD_LEN);
            bytes.retain(|&byte| byte != 0);
            assert!(is_binary(&bytes), "{seed} {len}");
        }
    }
}

#[test]
fn binaries_that_resemble_text_are_binary() {
    let numbers: Vec<u8> = (0..3000u16).flat_map(u16::to_le_bytes).collect();
    let picture = [&b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR"[..], &[b' '; 3000], &noise(1, 90)].concat();
    let false_bom = [b"\xFF\xFE", &noise(1, 900)[..]].concat();
    for bytes in [&numbers[..], &picture, &false_bom, b"%PDF-1.4\r\n", b"name\0\0\0\0", &[0; 9]] {
        assert_eq!(alone(bytes), "binary");
    }
}

#[test]
fn a_few_controls_leave_text_as_text() {
    for label in ["gbk", "utf-8"] {
        for controls in ["\x1A", "\x0C\x1B[0m", "\x01\x02\x07\x08", &"a\x01".repeat(30)] {
            let bytes = encoded(&format!("{CHINESE}{controls}"), label);
            assert!(!is_binary(&bytes));
            assert_eq!(alone(&bytes), label);
        }
    }
}

#[test]
fn stored_text_may_have_padding_or_a_stray_nul() {
    let text = encoded(&CHINESE.repeat(20), "gbk");
    assert_eq!(alone(&[&text[..], &[0; 9000]].concat()), "gbk");
    assert_eq!(alone(&[&text[..], &[0], &text].concat()), "gbk");
    assert_eq!(alone(&[&text[..], &[0; 9], &text].concat()), "binary");
}

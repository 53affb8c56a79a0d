//! Whatever a file declares, or a rule file holds, a new text reads back or is refused.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use utf8fs::detect::{Hints, declaration, detect};
use utf8fs::project::Project;
use utf8fs::state::State;

const RULE_FILES: [&str; 4] = [".utf8fs.toml", ".editorconfig", ".gitattributes", ".gitignore"];

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    static DIR: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let (choice, bytes) = input;
    let Some(name) = RULE_FILES.get(usize::from(choice % 8)) else {
        if let Some(encoding) = declaration(bytes) {
            assert_eq!(encoding.to_string().parse(), Ok(encoding));
        }
        assert!((0.0..=1.0).contains(&detect(bytes, &Hints::default()).confidence));
        return;
    };
    let rules = DIR.path().join(name);
    std::fs::write(&rules, bytes).unwrap();
    let project = Project::open(DIR.path(), State::at(DIR.path().join("state"))).unwrap();
    let text = "// 温度\n";
    if let Ok(Some(saved)) =
        project.plan(Path::new("src/a.cpp"), None, text.as_bytes()).apply(text.as_bytes())
    {
        assert_eq!(saved.view(), text);
    }
    std::fs::remove_file(rules).unwrap();
});

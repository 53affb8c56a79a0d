//! The commands in the READMEs do what they say.

use crate::mounted::{shell, try_shell};
use crate::support::Scratch;
use crate::support::samples::gbk;

const READMES: [&str; 2] = [include_str!("../../README.md"), include_str!("../../README.zh-CN.md")];

fn blocks<'a>(readme: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    readme.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn each_example_prints_what_is_shown() {
    for readme in READMES {
        let scratch = Scratch::empty();
        scratch.put("sensor.c", gbk("// 温度上限\nint limit = 80;\n"));
        let steps: Vec<&str> =
            blocks(readme, "console").flat_map(|block| block.split("$ ").skip(1)).collect();
        assert_eq!(steps.len(), 6);
        for (command, shown) in steps.into_iter().map(|step| step.split_once('\n').unwrap()) {
            let printed =
                try_shell(&scratch, &scratch.source, &format!("exec 2>&1; {command}")).stdout;
            assert_eq!(String::from_utf8(printed).unwrap(), shown, "{command}");
        }
    }
}

/// The scripts and `cargo install` are run by `.ci/run`.
#[test]
fn the_first_steps_work() {
    for readme in READMES {
        let scratch = Scratch::new();
        scratch.put("../my-project/a.c", gbk("// 温度上限\n"));
        let steps = blocks(readme, "sh").last().unwrap().split_once('\n').unwrap().1;
        let printed = shell(&scratch, &scratch.top, &steps.replace("-- claude", "-- cat a.c"));
        assert!(
            printed.contains("trial mount")
                && printed.contains("gbk")
                && printed.ends_with("// 温度上限\n"),
            "{printed}"
        );
    }
}

//! The text and detection layers on their own. `UTF8FS_BENCH_TREE` adds a real project.

use std::hint::black_box;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rayon::prelude::*;
use utf8fs::detect::{Hints, detect};
use utf8fs::project::{Content, Project};
use utf8fs::state::State;
use utf8fs::text::{Document, Encoding, Ending, ScrubOptions, scrub, store};

fn gbk_document(size: usize) -> Document {
    let comments = ["计算楼层净高", "读取配置文件失败", "初始化串口和定时器", "释放缓冲区"];
    let line = |index: usize| match index % 3 {
        0 => format!("    value[{index}] = count; // {}\r\n", comments[index % 4]),
        _ => format!("    static const int size{index} = buffer + index;\r\n"),
    };
    let mut stored = Vec::new();
    Encoding::GBK
        .encode(&(0..size / 48).map(line).collect::<String>(), &mut stored)
        .expect("it is GBK");
    Document::new(Encoding::GBK.into(), stored)
}

fn text(criterion: &mut Criterion) {
    for (name, size) in [("25 KB", 25_000), ("2 MB", 2_000_000)] {
        let base = gbk_document(size);
        let one_line = base.view().replacen("value[300]", "新的默认值", 1);
        let every_line = base.view().replace("    ", "\t");
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(base.stored().len() as u64));
        group.bench_function("detect", |b| {
            b.iter(|| detect(black_box(base.stored()), &Hints::default()))
        });
        group.bench_function("view", |b| b.iter(|| base.charset().view(black_box(base.stored()))));
        for (name, edited) in [("store one line", &one_line), ("store every line", &every_line)] {
            group.bench_function(name, |b| {
                b.iter(|| store(&base, black_box(edited.as_bytes()), Some(Ending::CrLf)))
            });
        }
        group.bench_function("scrub", |b| {
            b.iter(|| {
                scrub(black_box(base.stored()), &ScrubOptions::default(), || Some(Encoding::GBK))
            })
        });
    }
}

/// Detection of every file of a project, against chardetng on each whole text file.
fn tree(criterion: &mut Criterion) {
    let Some(dir) = std::env::var_os("UTF8FS_BENCH_TREE") else { return };
    let open =
        || Project::open(dir.as_ref(), State::of_user().expect("a home")).expect("a project");
    let project = open();
    let is_text =
        |project: &Project, path: &Path| matches!(project.read(path), Ok(Content::Text(_)));
    let mut texts = project.files(Path::new(""), false).0;
    texts.retain(|path| is_text(&project, path));
    let chardetng = |path: &Path| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&std::fs::read(project.absolute(path)).expect("a readable file"), true);
        black_box(detector.guess(None, Utf8Detection::Allow));
    };
    let mut group = criterion.benchmark_group("tree");
    group.sample_size(10);
    group.bench_function("chardetng", |b| {
        b.iter(|| texts.par_iter().for_each(|path| chardetng(path)))
    });
    let mut scan = std::process::Command::new(env!("CARGO_BIN_EXE_utf8fs"));
    scan.arg("scan").arg(&dir);
    group.bench_function("scan", |b| b.iter(|| scan.output().expect("utf8fs runs")));
}

criterion_group!(benches, text, tree);
criterion_main!(benches);

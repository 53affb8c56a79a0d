//! A project and a state directory of their own for each test.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use utf8fs::project::Project;
use utf8fs::state::State;
use utf8fs::text::Encoding;

/// Long enough for its encoding to be beyond doubt.
pub const TEXT: &str =
    "// 计算楼层净高，返回以毫米为单位的数值\nint a = 1;\nint b = 2; // 扣除楼板厚度和吊顶高度\n";
pub const TRADITIONAL: &str =
    "// 計算樓層淨高，傳回以毫米為單位的數值，並扣除樓板厚度\nint a = 1;\n";

pub fn encode(text: &str, label: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    label.parse::<Encoding>().unwrap().encode(text, &mut bytes).unwrap();
    bytes
}

pub fn crlf(text: &str, label: &str) -> Vec<u8> {
    encode(&text.replace('\n', "\r\n"), label)
}

pub struct Sample {
    _dir: TempDir,
    /// Holds the project and the state directory.
    pub top: PathBuf,
    pub root: PathBuf,
}

impl Sample {
    pub fn empty() -> Self {
        let dir = TempDir::new().unwrap();
        let top = utf8fs::disk::canonicalize(dir.path()).unwrap();
        let root = top.join("project");
        fs::create_dir_all(root.join(".hg")).unwrap();
        Self { _dir: dir, top, root }
    }

    /// With three GBK and CRLF files in `src`.
    pub fn gbk() -> Self {
        let sample = Self::empty();
        for name in ["src/a.cpp", "src/b.cpp", "src/c.h"] {
            sample.write(name, crlf(TEXT, "gbk"));
        }
        sample
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn stored(&self, name: &str) -> Vec<u8> {
        fs::read(self.root.join(name)).unwrap()
    }

    pub fn state(&self) -> State {
        State::at(self.top.join("state").join("utf8fs"))
    }

    /// As a new process would open it.
    pub fn open(&self) -> Project {
        Project::open(&self.root, self.state()).unwrap()
    }

    pub fn save(&self, name: &str, text: &str) -> Result<Vec<u8>, utf8fs::project::Error> {
        self.open().edit(Path::new(name), None)?.save(text, None)?;
        Ok(self.stored(name))
    }
}

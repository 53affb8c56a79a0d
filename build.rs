//! Links WinFsp so that it is loaded on first use: everything but mounting works without it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") != "windows" {
        return;
    }
    let library = match target("ARCH").as_str() {
        "aarch64" => "winfsp-a64",
        "x86" => "winfsp-x86",
        _ => "winfsp-x64",
    };
    println!("cargo::rustc-env=WINFSP_LIBRARY={library}.dll");
    println!("cargo::rustc-link-arg=/DELAYLOAD:{library}.dll");
    // With its ready-made bindings, winfsp-sys links nothing itself.
    if env::var_os("CARGO_FEATURE_CROSS_BUILD").is_some() {
        println!("cargo::rustc-link-lib={library}");
        println!("cargo::rustc-link-lib=delayimp");
    }
}

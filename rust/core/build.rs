//! Finds the default Chinese dictionary, which is jieba's, in the sources of the jieba-rs crate.

use std::path::Path;
use std::process::Command;

fn main() {
    let variable = |name| std::env::var(name).expect("Cargo sets this for build scripts");
    let output = Command::new(variable("CARGO"))
        .args(["metadata", "--format-version=1"])
        .output()
        .expect("Cargo is running, so it can be run");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).expect("Cargo prints JSON");
    let manifest = metadata["packages"]
        .as_array()
        .and_then(|packages| {
            packages
                .iter()
                .find(|package| package["name"] == "jieba-rs")
        })
        .and_then(|package| package["manifest_path"].as_str())
        .expect("jieba-rs is a build dependency");
    let dictionary = Path::new(manifest).with_file_name("src/data/dict.txt");
    let copy = Path::new(&variable("OUT_DIR")).join("dictionary.txt");
    std::fs::write(
        copy,
        std::fs::read(dictionary).expect("jieba-rs has the dictionary"),
    )
    .expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=Cargo.toml");
}

//! A temporary folder with a job's input, output and scratch space in it.

use std::fs;
use std::path::PathBuf;

use mr_mapreduce::prelude::*;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    pub(crate) conf: Configuration,
    root: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let mut sandbox = Self { conf: Configuration::new(), root: tempfile::tempdir().unwrap() };
        let [input, output, scratch] = ["in", "out", "scratch"].map(|name| sandbox.path(name));
        fs::create_dir(&input).unwrap();
        add_input_path(&mut sandbox.conf, input);
        set_output_path(&mut sandbox.conf, output);
        sandbox.conf.set("mapreduce.cluster.local.dir", scratch.display());
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Adds an input file.
    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path("in").join(name), bytes).unwrap();
    }

    /// The contents of the published part files, in order.
    pub(crate) fn parts(&self) -> Vec<Vec<u8>> {
        assert!(self.path("out/_SUCCESS").exists());
        let mut paths: Vec<_> =
            fs::read_dir(self.path("out")).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
            .iter()
            .filter(|path| path.is_file() && !path.ends_with("_SUCCESS"))
            .map(|path| fs::read(path).unwrap())
            .collect()
    }

    /// Whatever a job left besides its input: output, staging folders and scratch files.
    pub(crate) fn litter(&self) -> Vec<String> {
        let entries =
            ["", "scratch"].into_iter().flat_map(|folder| fs::read_dir(self.path(folder))).flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != "in" && name != "scratch").collect()
    }
}

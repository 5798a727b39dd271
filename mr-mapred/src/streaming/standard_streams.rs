//! `-input -` and `-output -`.

use std::io::{self, Write};

use anyhow::{Context as _, Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::Path;
use mr_mapreduce::file_systems;
use mr_mapreduce::input::add_input_path;
use mr_mapreduce::output::{TempFolder, set_output_path};

use super::Request;

pub(super) const STANDARD_OUTPUT: &str = "-";

/// Temporary files that stand for standard input and output, since a task may have to run twice.
pub struct StandardStreams {
    folder: Option<TempFolder>,
    prints: bool,
}

impl StandardStreams {
    /// Saves standard input and gives `conf` its paths, where `request` asks for either stream.
    pub fn connect(conf: &mut Configuration, request: &Request) -> Result<Self> {
        let prints = request.output == STANDARD_OUTPUT;
        if !prints && !request.reads_standard_input {
            return Ok(Self { folder: None, prints });
        }
        let fs = file_systems(conf)?;
        let mut placed = conf.clone();
        if prints {
            // Tasks on other hosts can reach only the default file system.
            let home = fs.qualify(&Path::new("."))?;
            let parent = if home.to_local().is_some() { std::env::temp_dir().into() } else { home };
            set_output_path(&mut placed, parent.join("mr-standard-output"));
        }
        let folder = TempFolder::beside_output(&placed)?;
        if prints {
            set_output_path(conf, folder.join("out"));
        }
        if request.reads_standard_input {
            let path = folder.join("standard-input");
            let mut file = fs.create(&path)?;
            let saved = io::copy(&mut io::stdin().lock(), &mut file).and_then(|_| file.finish());
            saved.with_context(|| format!("cannot save standard input in {path}"))?;
            add_input_path(conf, path);
        }
        Ok(Self { folder: Some(folder), prints })
    }

    /// Prints the part files of the job that has succeeded, if that was asked for. Returns whether it was.
    pub fn finish(self, conf: &Configuration) -> Result<bool> {
        let Some(folder) = self.folder.filter(|_| self.prints) else { return Ok(false) };
        let (fs, mut stdout) = (file_systems(conf)?, io::stdout().lock());
        let mut files = fs.list(&folder.join("out"))?;
        files.retain(|file| !file.path.name().as_encoded_bytes().starts_with(b"_"));
        files.sort_by(|a, b| a.path.name().cmp(b.path.name()));
        for file in &files {
            let name = file.path.name();
            ensure!(
                !file.is_dir && name.as_encoded_bytes().starts_with(b"part-"),
                "-output - prints only part files, and the job wrote {name:?}; give it a folder"
            );
        }
        for file in files {
            io::copy(&mut fs.open(&file.path)?, &mut stdout)?;
        }
        stdout.flush()?;
        Ok(true)
    }
}

impl std::fmt::Debug for StandardStreams {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StandardStreams").field("prints", &self.prints).finish_non_exhaustive()
    }
}

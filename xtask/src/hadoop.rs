//! Real Hadoop from Maven, and our Java programs in `xtask/java` compiled against it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result};

use crate::shell;

const POM: &str = include_str!("../hadoop/pom.xml");
/// The release that we compare against.
pub(crate) const VERSION: &str = "3.5.0";
const COPY_JARS: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

/// Hadoop reflects on JDK classes that Java 17 closes by default.
pub(crate) const ADD_OPENS: &str = "--add-opens=java.base/java.lang=ALL-UNNAMED";
/// A `log4j.properties` that lets through warnings, job progress and counters.
pub(crate) const LOG_SETTINGS: &str = include_str!("../hadoop/log4j.properties");

pub(crate) fn run(args: &[String]) -> Result<()> {
    let (class, args) = args.split_first().context("usage: cargo xtask hadoop CLASS [ARG...]")?;
    shell::run(Hadoop::get()?.java(class).args(args))
}

/// Hadoop's client and local runner, Streaming, the example programs and our own classes.
pub(crate) struct Hadoop {
    classpath: OsString,
}

impl Hadoop {
    /// Downloads and compiles whatever the cache lacks.
    pub(crate) fn get() -> Result<Self> {
        let jars = jars("client", VERSION)?.join("*");
        Ok(Self { classpath: env::join_paths([compile(&jars)?, jars])? })
    }

    /// A `java` command that runs `main_class`; add the program's arguments.
    pub(crate) fn java(&self, main_class: &str) -> Command {
        self.java_with(&[], main_class)
    }

    /// Like [`Self::java`], with options for the JVM such as `-Xmx4g`.
    pub(crate) fn java_with(&self, jvm_options: &[&str], main_class: &str) -> Command {
        let mut java = Command::new("java");
        java.args([ADD_OPENS, "-Dfile.encoding=UTF-8"]).args(jvm_options);
        java.arg("-cp").arg(&self.classpath).arg(main_class);
        java
    }
}

/// The folder of jars for a profile of `xtask/hadoop/pom.xml`: `client` or `cluster`.
pub(crate) fn jars(profile: &str, version: &str) -> Result<PathBuf> {
    let folder = shell::cached(&format!("hadoop-{profile}"), (POM, version), |folder| {
        eprintln!("Fetching Hadoop's {profile} jars with Maven");
        shell::write(&folder.join("pom.xml"), POM)?;
        let mut maven = Command::new("mvn");
        maven.args(["--batch-mode", "--quiet", "--activate-profiles", profile, COPY_JARS]);
        maven.args([
            "-DincludeScope=runtime",
            "-DoutputDirectory=lib",
            &format!("-Dhadoop.version={version}"),
        ]);
        shell::run(maven.current_dir(folder).stdout(io::stderr()))
    })?;
    Ok(folder.join("lib"))
}

/// Our own classes, for the class path of a cluster's `hadoop`.
pub(crate) fn classes() -> Result<PathBuf> {
    compile(&jars("client", VERSION)?.join("*"))
}

/// A class path entry that holds our compiled classes and the logging settings.
fn compile(jars: &Path) -> Result<PathBuf> {
    let mut sources = shell::list(&shell::root().join("xtask/java"))?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "java"));
    let texts = sources.iter().map(|path| shell::read(path)).collect::<Result<Vec<_>>>()?;
    shell::cached("classes", (POM, VERSION, LOG_SETTINGS, texts), |classes| {
        shell::write(&classes.join("log4j.properties"), LOG_SETTINGS)?;
        let mut javac = Command::new("javac");
        javac.args(["-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-encoding", "UTF-8"]);
        shell::run(javac.arg("-cp").arg(jars).arg("-d").arg(classes).args(&sources))
    })
}

//! Runs the same commands on `mr fs` and on `hadoop fs`, each in a tree of its own.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Report;
use super::results::{Facts, capture, compare};
use super::streaming::build_mr;
use crate::hadoop::Hadoop;
use crate::shell;

/// Each command's lines, which run in this order. `~` first means that the order of the printed lines is the
/// disk's in Hadoop. `ME` and `US` are the user's and the group's names.
#[rustfmt::skip]
const CASES: &[(&str, &[&str])] = &[
    ("-touch", &["-touch -t 20010203:040506 d/a d/b d/sub/c d/sub d long", "-touch -m -t 20020202:020202 d/b", "-touch -c none", "-touch new", "-touch none/x", "-stat %y d/a d/b"]),
    ("-stat", &["-stat d/a", "-stat %n,%b,%F,%o,%r,%u,%g,%a,%A,%Y,%%,%q d/a d/sub/c", "-stat %F:%n d", "-stat none d/[ab]", "-stat %n", "-stat"]),
    ("-ls", &["-ls d", "-ls -h long", "-ls -d d", "-ls -C -t d/sub d", "-ls -S -r d", "~-ls -R d", "~-lsr d", "-ls none", "-ls -z"]),
    ("-cat, -text, -head, -tail", &["-cat d/a none d/b", "-cat d", "-text d/a", "-head long", "-head d/b", "-head d", "-head none", "-head d/a d/b", "-tail long", "-tail d/a", "-tail d", "-tail none"]),
    ("-count", &["-count d long", "-count -v -h long", "-count -q -v d", "-count -u -v d", "-count none"]),
    ("-du", &["-du d/a long", "-du -s -h -v long", "-dus long", "-du none"]),
    ("-find", &["~-find d", "~-find d -name [ac]", "-find d -iname B -print0", "-find -name c -a -print", "-find d -print -name x -print0 -depth", "-find none"]),
    ("-test", &["-test -e d", "-test -d d/a", "-test -f d/a", "-test -z new", "-test -s new", "-test -r none", "-test d"]),
    ("-mkdir, -touchz, -rmdir", &["-mkdir e", "-mkdir e", "-mkdir x/y", "-mkdir -p e/f/g", "-mkdir -p d/a", "-touchz e/z", "-touchz d/a", "-rmdir e", "-rmdir --ignore-fail-on-non-empty e", "-rmdir e/f/g none", "-rmdir d/a"]),
    ("-put, -get, -cp", &["-put d/a p", "-put d/b p", "-put -f -t 2 -q 64 d/b p", "-copyFromLocal -d d e", "-put none q", "-put d/a d/b none", "-get d/sub g", "-copyToLocal -ignoreCrc d/a d/b g", "-get d/a g", "-cp d c", "-cp -p d/a kept", "-cp -ptp d/b times", "-stat %y kept times", "-cp d d/sub", "-cp d/a"]),
    ("-getmerge, -appendToFile, -truncate", &["-getmerge -nl g merged", "-getmerge none merged2", "-appendToFile d/a d/b p", "-appendToFile d/a appended", "-truncate 2 p", "-truncate 99 p", "-truncate 1 d"]),
    ("-mv, -moveFromLocal", &["-mv kept moved", "-mv moved times", "-mv moved times e", "-mv none e", "-moveFromLocal appended g", "-moveFromLocal c c2", "-moveFromLocal new p"]),
    ("-chmod, -chown, -chgrp, -setrep", &["-chmod 640 p", "-chmod -R go-rx c2", "-chmod -R g+rX c2/sub", "-chmod u+x,o=w merged", "-chmod 1777 e", "-chmod 9 p", "-chmod 600 none", "-chown ME:US p", "-chown -R :US g", "-chgrp US p none", "~-setrep 2 d", "-setrep -R -w 1 none", "-setrep 0 d"]),
    ("-rm", &["-rm e", "-rm e/z none", "-rm -f none", "-rm -r -skipTrash e/f", "-rm -R -safely e/d", "-rmr g/[ab]", "-rmr none", "-rm"]),
    ("mistakes", &["-nonsense", "-mv"]),
];

pub(super) fn run(hadoop: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let mr = build_mr()?;
    let [ours, theirs] = ["ours", "hadoop"].map(|side| folder.join(side));
    let long: String = (0..700).map(|number| format!("{number}\n")).collect();
    for (name, contents) in [("d/a", "one\n"), ("d/b", "two"), ("d/sub/c", "three\n"), ("long", &long)] {
        [&ours, &theirs].iter().try_for_each(|side| shell::write(&side.join(name), contents))?;
    }
    let id = |flag| shell::output(Command::new("id").arg(flag)).map(|name| name.trim().to_owned());
    let (user, group) = (id("-un")?, id("-gn")?);
    let words = |line: &str| {
        line.trim_start_matches('~').replace("ME", &user).replace("US", &group).replace(' ', "\n")
    };

    let runs = CASES.iter().flat_map(|(_, lines)| lines.iter().map(|line| words(line)));
    let mut java = hadoop.java_with(&["-XX:TieredStopAtLevel=1"], "FsCommands");
    let all = capture(java.args(runs).current_dir(&theirs))?;
    let (mut printed, mut complaints) = (all.stdout.split('\x0c'), all.stderr.split('\x0c').step_by(2));
    for (name, lines) in CASES {
        let mut differences = String::new();
        for line in *lines {
            let (stdout, code) = printed.next().zip(printed.next()).context("Hadoop stopped early")?;
            let wanted = outcome(line, &theirs, code.parse()?, stdout, complaints.next().unwrap_or_default());
            let mut command = Command::new(&mr);
            command.arg("fs").args(words(line).lines()).current_dir(&ours).env_remove("HADOOP_CONF_DIR");
            let output = command.output()?;
            let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
            let got = outcome(line, &ours, output.status.code().unwrap_or(-1), &stdout, &stderr);
            if got != wanted {
                differences += &format!("\n{line}\n  we:     {got:?}\n  Hadoop: {wanted:?}");
            }
        }
        report.check(name, if differences.is_empty() { Ok(()) } else { Err(anyhow::anyhow!(differences)) });
    }
    report.check("the trees at the end", compare(&tree(&ours, &ours)?, &tree(&theirs, &theirs)?));
    Ok(())
}

/// The exit code, standard output and standard error, without what may differ: the tree's place and the usage.
fn outcome(line: &str, root: &Path, code: i32, stdout: &str, stderr: &str) -> (i32, String, String) {
    let root = root.to_string_lossy();
    let mut lines: Vec<_> = stdout.split_inclusive('\n').collect();
    if line.starts_with('~') {
        lines.sort_unstable();
    }
    let complaint = if code == 255 { stderr.lines().next().unwrap_or_default() } else { stderr };
    (code, lines.concat().replace(&*root, ""), complaint.replace(&*root, ""))
}

/// Each path below `folder` with its permissions, and a file's contents.
fn tree(root: &Path, folder: &Path) -> Result<Facts> {
    let mut facts = Facts::new();
    for path in shell::list(folder)? {
        let name = format!("{} {:o}", path.strip_prefix(root)?.display(), path.metadata()?.mode());
        facts.push((name, if path.is_dir() { Vec::new() } else { fs::read(&path)? }));
        if path.is_dir() {
            facts.extend(tree(root, &path)?);
        }
    }
    Ok(facts)
}

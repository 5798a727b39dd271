//! The table of file commands.

use std::ffi::OsString;
use std::ops::RangeInclusive;

use anyhow::Result;

use super::shell::Shell;
use super::{attributes, change, copy, display, find, list, merge, remove, sizes};

type Run = fn(&mut Shell, &[OsString]) -> Result<()>;

pub(super) struct Command {
    pub(super) name: &'static str,
    /// Also the list of accepted flags: every word in it that starts with a dash. `[-x <y>]` takes a value.
    pub(super) usage: &'static str,
    /// How many words may follow the flags.
    pub(super) operands: RangeInclusive<usize>,
    pub(super) summary: &'static str,
    pub(super) run: Run,
}

const fn command(
    name: &'static str,
    usage: &'static str,
    operands: RangeInclusive<usize>,
    run: Run,
    summary: &'static str,
) -> Command {
    Command { name, usage, operands, summary, run }
}

const ANY: usize = usize::MAX;
const PUT: &str = "[-f] [-p] [-l] [-d] [-t <threads>] [-q <queue size>] <localsrc> ... <dst>";
const GET: &str = "[-f] [-p] [-crc] [-ignoreCrc] [-t <threads>] [-q <queue size>] <src> ... <localdst>";

#[rustfmt::skip]
pub(super) const COMMANDS: &[Command] = &[
    command("appendToFile", "[-n] <localsrc> ... <dst>", 2..=ANY, merge::append,
        "Add local files, or standard input for -, to the end of a file, which may be new."),
    command("cat", "[-ignoreCrc] <src> ...", 1..=ANY, display::cat,
        "Print files as they are."),
    command("chgrp", "[-R] GROUP <path> ...", 2..=ANY, attributes::chgrp,
        "Set the group. -R recurses."),
    command("chmod", "[-R] MODE <path> ...", 2..=ANY, attributes::chmod,
        "Set permissions, such as 640 or u+x,go-w. -R recurses."),
    command("chown", "[-R] [OWNER][:GROUP] <path> ...", 2..=ANY, attributes::chown,
        "Set the owner, the group or both. -R recurses."),
    command("copyFromLocal", PUT, 1..=ANY, copy::put,
        "The same as -put."),
    command("copyToLocal", GET, 1..=ANY, copy::get,
        "The same as -get."),
    command("count", "[-q] [-u] [-h] [-v] [-x] <path> ...", 1..=ANY, sizes::count,
        "Count directories, files and bytes. -q adds quotas, -u shows only those, -h rounds,\n\
        -v adds a header."),
    command("cp", "[-f] [-p|-p[topax]] [-d] [-t <threads>] [-q <queue size>] <src> ... <dst>", 2..=ANY, copy::cp,
        "Copy between any file systems. -f replaces files. -p keeps times, owners and permissions,\n\
        and -pt, -po and -pp one of them."),
    command("df", "[-h] [<path> ...]", 0..=ANY, sizes::df,
        "Show the size and free space of a local disk. -h rounds."),
    command("du", "[-s] [-h] [-v] [-x] [<path> ...]", 0..=ANY, sizes::du,
        "Show sizes, without and with replicas. -s totals, -h rounds, -v adds a header."),
    command("expunge", "[-immediate]", 0..=0, remove::expunge,
        "Delete the trash's expired checkpoints and make a new one. -immediate empties the trash."),
    command("find", "[-L|-H] [<path> ...] <expression> ...", 0..=ANY, find::find,
        "Print the paths in a tree that fit every -name or -iname PATTERN. -print0 ends each with NUL."),
    command("get", GET, 1..=ANY, copy::get,
        "Copy to this machine. Flags as for -cp."),
    command("getmerge", "[-nl] [-skip-empty-file] <src> ... <localdst>", 2..=ANY, merge::getmerge,
        "Join files, or a directory's files, into one. -nl ends each with a newline."),
    command("head", "<file>", 1..=1, display::head,
        "Print the first kilobyte."),
    command("ls", "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]", 0..=ANY, list::ls,
        "List. -R recurses, -d shows a directory itself, -C only paths, -h rounds sizes,\n\
        -q hides control characters, -t and -S sort by time and size, -r reverses,\n\
        -u uses the time of last access."),
    command("mkdir", "[-p] <path> ...", 1..=ANY, change::mkdir,
        "Make directories. -p makes parents too, and accepts one that exists."),
    command("moveFromLocal", "[-f] [-p] [-l] [-d] <localsrc> ... <dst>", 1..=ANY, copy::move_from_local,
        "Do as -put does, then delete each source that was copied whole."),
    command("mv", "<src> ... <dst>", 2..=ANY, copy::mv,
        "Move within one file system. Never replaces a file."),
    command("put", PUT, 1..=ANY, copy::put,
        "Copy from this machine; the source - is standard input. Flags as for -cp."),
    command("rm", "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...", 1..=ANY, remove::rm,
        "Delete, or move to the trash if it is on. -r takes directories, and -f missing paths\n\
        and write-protected files. -safely asks before it deletes many files."),
    command("rmdir", "[--ignore-fail-on-non-empty] <dir> ...", 1..=ANY, remove::rmdir,
        "Delete empty directories."),
    command("setrep", "[-R] [-w] COPIES <path> ...", 2..=ANY, attributes::setrep,
        "Set how many copies HDFS keeps of each file at or below the paths."),
    command("stat", "[FORMAT] <path> ...", 1..=ANY, list::stat,
        "Describe files: %n name, %F kind, %b bytes, %a and %A permissions, %u owner, %g group,\n\
        %o block size, %r copies, %y and %Y time of change (the default), %x and %X of access."),
    command("tail", "[-f] [-s <milliseconds>] <file>", 1..=1, display::tail,
        "Print the last kilobyte. -f goes on to print what is added, looking every -s."),
    command("test", "-d|-e|-f|-s|-z|-r|-w <path>", 1..=1, list::test,
        "Exit with 0 if it is a directory, exists, is a file, has data, is empty,\n\
        can be read or can be written."),
    command("text", "[-ignoreCrc] <src> ...", 1..=ANY, display::text,
        "Print files as text, whatever their container or compression."),
    command("touch", "[-a] [-m] [-t <yyyyMMdd:HHmmss>] [-c] <path> ...", 1..=ANY, change::touch,
        "Set the times of access (-a) and change (-m) to now or -t. Makes missing files unless -c."),
    command("touchz", "<path> ...", 1..=ANY, change::touchz,
        "Make empty files."),
    command("truncate", "[-w] LENGTH <path> ...", 2..=ANY, change::truncate,
        "Cut local files to a length in bytes."),
];

/// Spellings of Hadoop 1, and the command and flag that each stands for.
pub(super) const OLD_SPELLINGS: [(&str, &str, &str); 3] =
    [("-dus", "du", "-s"), ("-lsr", "ls", "-R"), ("-rmr", "rm", "-r")];

/// Hadoop's other commands, after what they need.
pub(super) const REFUSED: [(&str, &[&str]); 7] = [
    ("snapshots", &["-createSnapshot", "-deleteSnapshot", "-renameSnapshot"]),
    ("access control lists", &["-getfacl", "-setfacl"]),
    ("extended attributes", &["-getfattr", "-setfattr"]),
    ("HDFS's block checksums; pipe -cat into sha256sum", &["-checksum"]),
    ("joining of HDFS's blocks; use -getmerge", &["-concat"]),
    ("bulk deletes; use -rm", &["-bulkDelete"]),
    ("such move, as Hadoop has none; use -get, then -rm", &["-moveToLocal"]),
];

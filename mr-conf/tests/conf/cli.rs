//! Generic options, tools and the driver.

use mr_conf::{Configuration, GenericOptions, ProgramDriver, Tool, Usage, configurable};

use crate::support::{assert_fails, folder};

/// Splits `line` at spaces, and gives the remaining arguments and the settings.
fn apply(options: &GenericOptions, line: &str) -> anyhow::Result<(String, Configuration)> {
    let mut conf = Configuration::new();
    Ok((options.apply(&mut conf, line.split(' '))?.join(" "), conf))
}

#[test]
fn a_programs_own_arguments_are_left_alone() {
    let options = GenericOptions::new().value_flags(["-mapper"]).keep_double_dash();
    for line in
        ["-mapper -D", "--mapper -Dx=1", "-mapper -- x", "in -mapper", "-rm -f -d - -file x", "-rm -- -Dx"]
    {
        let (rest, conf) = apply(&options, &format!("-D a=1 {line}")).unwrap();
        assert_eq!((rest.as_str(), conf.get_raw("a"), conf.get_raw("x")), (line, Some("1"), None));
    }
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let options = GenericOptions::new();
    for (line, message) in [("in -D", "-D needs a value"), ("-D key in", "write -D key=VALUE")] {
        assert!(apply(&options, line).unwrap_err().downcast::<Usage>().unwrap().message.contains(message));
    }
    assert_fails(apply(&options, "-conf absent.xml"), "-conf: absent.xml: ");
    assert_fails(apply(&options, "-D on=ture").unwrap().1.get_bool("on", true), "(from the -D option)");

    let mut conf = Configuration::new();
    assert_fails(options.apply(&mut conf, ["-Da=1", "-files", "absent#name"]), "-files: absent: ");
    assert_eq!(conf.iter().count(), 0);
}

#[test]
fn locations_are_qualified() {
    let dir = folder([("my file", "")]);
    let path = format!("{}/my file", dir.path().display());
    let files = format!("file://{path}#link,other://store/data");
    let mut conf = Configuration::new();
    GenericOptions::new()
        .apply(&mut conf, ["-files", &files, "-tokenCacheFile", &path, "-fs", "name:1"])
        .unwrap();
    assert_eq!(conf.require("tmpfiles").unwrap(), format!("file:{path}#link,other://store/data"));
    assert_eq!(conf.require("mapreduce.job.credentials.binary").unwrap(), format!("file:{path}"));
    assert_eq!(conf.get_raw("fs.defaultFS"), Some("hdfs://name:1"));
}

/// Exits with the `base` setting plus the number of its arguments.
#[derive(Default)]
struct Count(Configuration);

configurable!(Count, 0);

impl Tool for Count {
    fn run(&mut self, args: &[String]) -> anyhow::Result<i32> {
        Ok(self.0.get_int("base", 0)? + i32::try_from(args.len())?)
    }

    fn generic_options(&self) -> GenericOptions {
        GenericOptions::new().value_flags(["-e"])
    }
}

fn report(conf: Configuration, args: &[String]) -> anyhow::Result<()> {
    anyhow::bail!("a={} args={}", conf.require("a")?, args.join(" "))
}

fn drive(line: &str) -> anyhow::Result<i32> {
    ProgramDriver::new()
        .add("wordcount", "Reports.", report)
        .add("grep", "Has a flag.", (GenericOptions::new().value_flags(["-e"]), report))
        .add("count", "Counts.", Count::default())
        .add("quiet", "Succeeds.", |_: Configuration, _: &[String]| Ok(()))
        .run_with(Configuration::new(), line.split_whitespace())
}

#[test]
fn the_driver_runs_functions_and_tools() {
    assert_eq!(drive("quiet").unwrap(), 0);
    assert_eq!(drive("-D base=10 count -e -D x").unwrap(), 13);
    assert_fails(drive("-Da=0 wordcount in -D a=1 out"), "a=1 args=in out");
    assert_fails(drive("grep -e -Da=2 -Da=1"), "a=1 args=-e -Da=2");
}

#[test]
fn the_driver_lists_and_suggests_programs() {
    let usage = |line| drive(line).unwrap_err().downcast::<Usage>().unwrap();
    assert!(usage("").usage.contains("Programs:\n  count      Counts.\n  grep       Has a flag.\n"));
    assert_eq!(usage("WordCuont in").message, "unknown program \"WordCuont\"; did you mean wordcount?");
    assert_eq!(usage("terasort").message, "unknown program \"terasort\"");
}

//! Jobs that depend on each other.

use mr_mapreduce::JobOutcome;
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

fn count(sandbox: &Sandbox, inputs: &[&str], output: &str) -> Result<Job> {
    let mut conf = Configuration::new();
    inputs.iter().for_each(|input| add_input_path(&mut conf, sandbox.path(input)));
    set_output_path(&mut conf, sandbox.path(output));
    Job::builder(&conf, output)
        .input(TextInputFormat)
        .mapper(TokenCounter)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()
}

fn control<'a>() -> Result<JobControl<'a>> {
    Ok(JobControl::new(Cluster::new(&Configuration::new())?))
}

#[test]
fn a_job_reads_what_its_dependencies_wrote() -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write("words", "a b a\n");
    let mut control = control()?;
    let top = control.add(count(&sandbox, &["in"], "top")?, &[])?;
    let left = control.add(count(&sandbox, &["top"], "left")?, &[top])?;
    let right = control.add(count(&sandbox, &["in"], "right")?, &[])?;
    control.add_later("out", &[left, right], |reports| {
        assert_eq!([&reports[0].status.name, &reports[1].status.name], ["left", "right"]);
        count(&sandbox, &["left", "right"], "out")
    })?;
    control.run().check()?;
    assert_eq!(sandbox.parts(), [b"1\t6\n2\t2\na\t2\nb\t2\n"]);
    Ok(())
}

#[test]
fn a_failure_stops_only_its_dependents() -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write("words", "a\n");
    let refuse = map_fn(|_: &LongWritable, _: &Text, _: &mut Context<Text, Text>| Err(permanent("refused")));
    let failing =
        Job::builder(&sandbox.conf, "bad").input(TextInputFormat).mapper(refuse).map_only(NullOutputFormat);
    let mut control = control()?;
    let bad = control.add(failing.build()?, &[])?;
    let good = control.add(count(&sandbox, &["in"], "good")?, &[])?;
    let child = control.add(count(&sandbox, &["in"], "child")?, &[good, bad])?;
    let grandchild = control.add(count(&sandbox, &["in"], "grandchild")?, &[child])?;
    let lost = control.add(count(&sandbox, &["nowhere"], "lost")?, &[good])?;
    control.add(count(&sandbox, &["in"], "last")?, &[lost])?;
    let outcomes = control.run();

    assert!(matches!(outcomes.get(good), Some(JobOutcome::Succeeded(_))));
    assert!(matches!(outcomes.get(grandchild), Some(JobOutcome::DependentFailed(cause)) if cause == "bad"));
    let error = outcomes.check().unwrap_err().to_string();
    for part in ["\"bad\" failed: ", "refused", "nowhere", "\"last\" did not run, as \"lost\" failed"] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(["good", "child", "grandchild"].map(|name| sandbox.path(name).exists()), [true, false, false]);
    Ok(())
}

#[test]
fn a_job_of_another_control_is_no_dependency() -> Result<()> {
    let sandbox = Sandbox::new();
    let foreign = control()?.add(count(&sandbox, &["in"], "a")?, &[])?;
    let error = control()?.add(count(&sandbox, &["in"], "b")?, &[foreign]).unwrap_err();
    assert!(error.to_string().contains("another JobControl"));
    assert!(control()?.run().get(foreign).is_none());
    Ok(())
}

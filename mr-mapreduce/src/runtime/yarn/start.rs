//! Sets up a job's folder and its output, submits it, and leaves it to a [`Follower`].

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_io::fs::{FileSystem, Path};

use super::bundle::{self, Spec};
use super::folder::{JobFolder, Outline};
use super::follower::Follower;
use super::placement::Placement;
use super::{Yarn, submit};
use crate::base::error::{OrLog, catch_panic};
use crate::base::{JobId, TaskType};
use crate::commit::FileOutputCommitter;
use crate::exec::{Job, Recipe};
use crate::runtime::shutdown::ActiveJob;
use crate::runtime::tracker::list_splits;
use crate::runtime::{Backend, JobHandle};
use crate::task::{JobContext, MalformedLimit};

impl Backend for Arc<Yarn> {
    fn start(&self, job: &Job, context: JobContext) -> Result<JobHandle> {
        start(self, job, context)
    }
}

fn start(yarn: &Arc<Yarn>, job: &Job, context: JobContext) -> Result<JobHandle> {
    let active = ActiveJob::begin()?;
    ensure!(
        context.settings().retries(TaskType::Reduce).skip_tolerance == 0,
        "a reduce's bad groups cannot be skipped on YARN: unset mapreduce.reduce.skip.maxgroups"
    );
    let malformed = MalformedLimit::read(job.conf())?;
    let recipe = Recipe::of(job)?;
    let containers = yarn.containers_for(job.conf())?;
    yarn.prepare_home()?;
    let mut committer = catch_panic(|| job.plan.committer(&context))?;
    let splits = list_splits(job, &context)?;
    let (maps, reducers, folder) = (splits.len(), context.reducers(), yarn.folder(context.job_id())?);
    let standard = (committer.as_ref() as &dyn Any).downcast_ref::<FileOutputCommitter>();
    let mut target = standard.map(FileOutputCommitter::target);
    // No manifest can show whose output is in an object store, so there only the client commits.
    if let Some((output, _)) = &target
        && context.fs().uploads(output)?.is_some()
    {
        target = None;
    }
    let (output, mark_success) = target.unzip();
    let inputs = splits.iter().filter_map(|split| Some(&split.file()?.path));
    let file_systems: HashSet<_> = inputs.chain(&output).map(|path| path.join("/")).collect();
    let outline =
        Outline { tasks: maps + reducers, output, mark_success: mark_success.unwrap_or_default(), malformed };
    // Another machine may have made the same id, so the folder is ours to remove only once this has worked.
    folder.write(&folder.outline(), &outline)?;
    let submitted = catch_panic(|| {
        committer.setup_job()?;
        let id = send(yarn, &context, recipe, &folder, &Placement::new(splits, containers), file_systems)?;
        let made = JobHandle::new(id.clone(), job.conf(), maps, reducers);
        Ok(made.inspect_err(|error| yarn.give_up(&id, job.conf(), error).or_log("killing the job"))?.0)
    });
    let handle = submitted.inspect_err(|_| folder.abort(committer.as_mut()))?;
    let follower = Follower::new(Arc::clone(yarn), context, handle.clone(), folder, outline, committer);
    std::thread::Builder::new().name("job".into()).spawn(move || {
        follower.run();
        drop(active);
    })?;
    Ok(handle)
}

fn send(
    yarn: &Yarn,
    job: &JobContext,
    recipe: Recipe,
    folder: &JobFolder,
    placement: &Placement,
    file_systems: HashSet<Path>,
) -> Result<JobId> {
    let (id, resources) = (job.job_id().clone(), yarn.resources);
    let program = bundle::upload_program(&yarn.fs, &yarn.home()?.join("programs"), &id)?;
    let cache_names = job.cache().names().map(String::from).collect();
    let spec = Spec { recipe, id, resources, folder: folder.path.clone(), cache_names };
    bundle::upload(job, &spec, placement, &folder.bundle())?;
    folder.fs.mkdirs(&folder.failures())?;
    let mut conf = submit::java_conf(job, resources, folder, &program, placement.source())?;
    submit::ask_for_tokens(&mut conf, file_systems)?;
    submit::submit(&conf)
}

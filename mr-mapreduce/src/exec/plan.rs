//! A job's stages with their types hidden, so that the tracker is compiled once and each record loop apart.

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use mr_io::{Writable, WritableComparable};
use parking_lot::Mutex;

use super::Ends;
use super::collector::{Collector, Shuffle};
use super::combine::Combining;
use super::encoder::Encoder;
use super::fold::Folding;
use super::loops::map_all;
use super::reduce::{AnyReducer, reduce};
use super::selection::{SelectingReader, Selector};
use super::{split_groups, workspace};
use crate::api::{Context, Fold, InputFormat, Mapper, OutputFormat, Partitioner, Reducer};
use crate::base::{Phase, TaskCounter};
use crate::commit::OutputCommitter;
use crate::shuffle::order::KeyOrder;
use crate::shuffle::order::{Comparator, Order};
use crate::shuffle::run::Segment;
use crate::task::{JobContext, Split, Task};

pub(crate) trait Plan: Send + Sync {
    fn splits(&self, job: &JobContext) -> Result<Vec<Split>>;

    /// Checks that the job can write its output, and returns what will commit it.
    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>>;

    /// What kind of combiner the job has, if any.
    fn combining(&self) -> Option<Fold> {
        None
    }

    /// Whether the combiner, if any, gives the same bytes however its input is cut.
    fn is_exact(&self) -> bool {
        true
    }

    #[cfg_attr(not(feature = "yarn"), expect(dead_code))]
    fn key_order(&self) -> KeyOrder {
        KeyOrder::default()
    }

    /// Runs the tasks in turn. Their output becomes runs or, in a job without reducers, files.
    fn map(
        &self,
        tasks: &mut dyn Iterator<Item = Task>,
        input_bytes: u64,
        buckets: usize,
    ) -> Result<Vec<Segment>>;

    /// Looks for a fault that no single reducer could see in the maps' `segments`.
    fn check_shuffle(&self, _task: &Task, _segments: &[Segment]) -> Result<()> {
        Ok(())
    }

    fn reduce(&self, task: &Task, segments: &[Segment]) -> Result<()>;

    /// The same stages between another input and output.
    fn with_ends(&self, ends: &Ends) -> Result<Arc<dyn Plan>>;
}

/// Hands out fresh copies of a stage, which need not be `Sync`.
pub(super) struct Prototype<T>(Mutex<T>);

impl<T: Clone> Prototype<T> {
    pub(super) fn new(stage: T) -> Self {
        Self(Mutex::new(stage))
    }

    pub(super) fn fresh(&self) -> T {
        self.0.lock().clone()
    }

    pub(super) fn with<R>(&self, ask: impl FnOnce(&T) -> R) -> R {
        ask(&self.0.lock())
    }
}

/// An input format and its mapper.
pub(super) trait MapSide<K, V>: Send + Sync {
    fn splits(&self, job: &JobContext) -> Result<Vec<Split>>;
    fn run(&self, cx: &mut Context<K, V>) -> Result<()>;
    fn with_input(&self, ends: &Ends) -> Result<Option<Arc<dyn MapSide<K, V>>>>;
}

impl<I: InputFormat, M: Mapper<I::Key, I::Value>> MapSide<M::KeyOut, M::ValueOut> for (I, Prototype<M>) {
    fn splits(&self, job: &JobContext) -> Result<Vec<Split>> {
        Split::all(job, |job| self.0.splits(job))
    }

    fn run(&self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        cx.enter(Phase::Map)?;
        let split = cx.split().ok_or_else(|| anyhow!("a map task needs a split"))?.decode()?;
        let mut reader = self.0.record_reader(&split, cx.task())?;
        let Some(mut selector) = Selector::of(cx) else {
            return map_all(self.1.fresh(), reader.as_mut(), cx);
        };
        map_all(self.1.fresh(), &mut SelectingReader(reader.as_mut(), &mut selector), cx)?;
        selector.finish()
    }

    fn with_input(&self, ends: &Ends) -> Result<Option<Arc<dyn MapSide<M::KeyOut, M::ValueOut>>>> {
        Ok(ends
            .input::<I::Key, I::Value>()?
            .map(|input| Arc::new((input, Prototype::new(self.1.fresh()))) as _))
    }
}

/// A combiner with its type hidden.
pub(super) trait CombineSide<K, V>: Send + Sync {
    fn folds(&self) -> Fold;

    fn collector(&self, shuffle: Shuffle<K, V>, grouping: Option<Comparator<K>>) -> Box<dyn Collector<K, V>>;

    fn fold_buckets(&self, task: &Task, segments: &[Segment]) -> Result<Vec<Segment>>;
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> CombineSide<K, V>
    for Prototype<R>
{
    fn folds(&self) -> Fold {
        self.with(R::folds)
    }

    fn collector(&self, shuffle: Shuffle<K, V>, grouping: Option<Comparator<K>>) -> Box<dyn Collector<K, V>> {
        // What a value owns on the heap cannot be held to the memory budget.
        let folds = !std::mem::needs_drop::<V>() && self.folds() != Fold::No;
        // A fold's table forgets which key came first, which matters where unequal keys can tie.
        let keys_decide = grouping.is_none() && matches!(shuffle.encoder.order, Order::Natural);
        match shuffle.task.settings().combine_passes {
            0 => shuffle.plain(),
            1 if folds && keys_decide => Box::new(Folding::new(shuffle, self.fresh())),
            _ => Box::new(Combining::new(shuffle, self.fresh(), grouping)),
        }
    }

    fn fold_buckets(&self, task: &Task, segments: &[Segment]) -> Result<Vec<Segment>> {
        Folding::fold_buckets(task, segments, &|| self.fresh())
    }
}

pub(super) type NewPartitioner<K, V> = Arc<dyn Fn() -> Box<dyn Partitioner<K, V>> + Send + Sync>;

/// Everything up to the reducer.
#[derive(Clone)]
pub(super) struct Mapping<K, V> {
    pub(super) mapper: Arc<dyn MapSide<K, V>>,
    pub(super) combiner: Option<Arc<dyn CombineSide<K, V>>>,
    pub(super) partitioner: Option<NewPartitioner<K, V>>,
    pub(super) order: Order<K>,
    pub(super) grouping: Option<Comparator<K>>,
    pub(super) combiner_grouping: Option<Comparator<K>>,
}

pub(super) type Output<K, V> = Arc<dyn OutputFormat<K, V>>;

pub(super) struct MapReduce<K, V, KO, VO> {
    pub(super) mapping: Mapping<K, V>,
    pub(super) reducer: AnyReducer<K, KO, VO>,
    pub(super) output: Output<KO, VO>,
}

impl<K: WritableComparable, V: Writable, KO: Writable, VO: Writable> MapReduce<K, V, KO, VO> {
    fn map_output(&self) -> Result<&Output<K, V>> {
        let needs = "the output format takes the reducer's types, and the mapper's differ from them";
        let output = (&self.output as &dyn Any).downcast_ref();
        Ok(output.ok_or_else(|| {
            mr_conf::Error::invalid(crate::base::settings::REDUCES, 0, &format!("1 or more: {needs}"))
        })?)
    }

    fn encoder(&self, task: &Task) -> Result<Encoder<K, V>> {
        let mapping = &self.mapping;
        let mut partitioner = mapping.partitioner.as_ref().filter(|_| task.reducers() > 1).map(|new| new());
        partitioner.as_mut().map(|partitioner| partitioner.setup(task)).transpose()?;
        Ok(Encoder::new(mapping.order.clone(), partitioner, task.reducers()))
    }

    fn collector(&self, task: &Task, input_bytes: u64, buckets: usize) -> Result<Box<dyn Collector<K, V>>> {
        let mapping = &self.mapping;
        // Only sorted runs can be checked for groups that are split.
        let buckets = if mapping.grouping.is_some() { 0 } else { buckets };
        let shuffle = Shuffle {
            task: task.clone(),
            encoder: self.encoder(task)?,
            input_bytes,
            buckets,
            is_exact: self.is_exact(),
        };
        Ok(match &mapping.combiner {
            Some(combiner) => combiner.collector(shuffle, mapping.combiner_grouping.clone()),
            None => shuffle.plain(),
        })
    }
}

impl<K: WritableComparable, V: Writable, KO: Writable, VO: Writable> Plan for MapReduce<K, V, KO, VO> {
    fn splits(&self, job: &JobContext) -> Result<Vec<Split>> {
        self.mapping.mapper.splits(job)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        if job.reducers() == 0 {
            self.map_output()?;
        }
        self.output.committer(job)
    }

    fn combining(&self) -> Option<Fold> {
        self.mapping.combiner.as_ref().map(|combiner| combiner.folds())
    }

    fn is_exact(&self) -> bool {
        // A grouping comparator shows the reducer each of a key's totals.
        let Mapping { order, grouping, combiner_grouping, .. } = &self.mapping;
        let keys_decide =
            matches!(order, Order::Natural) && grouping.is_none() && combiner_grouping.is_none();
        self.combining()
            .is_none_or(|folds| folds == Fold::Exact && keys_decide && !std::mem::needs_drop::<V>())
    }

    fn key_order(&self) -> KeyOrder {
        self.mapping.order.of_sort_keys()
    }

    fn map(
        &self,
        tasks: &mut dyn Iterator<Item = Task>,
        input_bytes: u64,
        buckets: usize,
    ) -> Result<Vec<Segment>> {
        let mapper = self.mapping.mapper.as_ref();
        let mut tasks = tasks.peekable();
        let Some(first) = tasks.peek() else { return Ok(Vec::new()) };
        if first.reducers() == 0 {
            return map_to_output(mapper, self.map_output()?, &mut tasks);
        }
        let mut collector = self.collector(first, input_bytes, buckets)?;
        for (offset, task) in tasks.enumerate() {
            // A partitioner may keep state or look at its split, and batches must not show in the output.
            if offset > 0 {
                *collector.encoder() = self.encoder(&task)?;
            }
            mapper.run(&mut Context::shuffling(&task, collector.as_mut()))?;
            collector.end_task()?;
        }
        collector.finish()
    }

    fn check_shuffle(&self, task: &Task, segments: &[Segment]) -> Result<()> {
        match &self.mapping {
            Mapping { grouping: Some(group_by), partitioner: None, order, .. } if task.reducers() > 1 => {
                split_groups::check(&workspace(task), segments, task.reducers(), order, group_by)
            }
            _ => Ok(()),
        }
    }

    fn reduce(&self, task: &Task, segments: &[Segment]) -> Result<()> {
        let Mapping { combiner, order, grouping, .. } = &self.mapping;
        let sorted = match combiner {
            Some(combiner) if segments.iter().any(|segment| segment.bucket.is_some()) => {
                combiner.fold_buckets(task, segments)?
            }
            _ => segments.to_vec(),
        };
        let mut writer = self.output.record_writer(task)?;
        reduce(task, sorted, &self.reducer, (order, grouping), writer.as_mut())?;
        writer.close()
    }

    fn with_ends(&self, ends: &Ends) -> Result<Arc<dyn Plan>> {
        let mapping = Mapping { mapper: map_side(&self.mapping.mapper, ends)?, ..self.mapping.clone() };
        Ok(Arc::new(Self { mapping, reducer: Arc::clone(&self.reducer), output: ends.output()? }))
    }
}

pub(super) struct MapOnly<K, V> {
    pub(super) mapper: Arc<dyn MapSide<K, V>>,
    pub(super) output: Output<K, V>,
}

impl<K: Writable, V: Writable> Plan for MapOnly<K, V> {
    fn splits(&self, job: &JobContext) -> Result<Vec<Split>> {
        self.mapper.splits(job)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        match job.reducers() {
            0 => self.output.committer(job),
            some => {
                Err(mr_conf::Error::invalid(crate::base::settings::REDUCES, some, "0 in a map-only job")
                    .into())
            }
        }
    }

    fn map(&self, tasks: &mut dyn Iterator<Item = Task>, _: u64, _: usize) -> Result<Vec<Segment>> {
        map_to_output(self.mapper.as_ref(), &self.output, tasks)
    }

    fn reduce(&self, _: &Task, _: &[Segment]) -> Result<()> {
        Err(anyhow!("a map-only job has no reducer"))
    }

    fn with_ends(&self, ends: &Ends) -> Result<Arc<dyn Plan>> {
        Ok(Arc::new(Self { mapper: map_side(&self.mapper, ends)?, output: ends.output()? }))
    }
}

fn map_side<K, V>(own: &Arc<dyn MapSide<K, V>>, ends: &Ends) -> Result<Arc<dyn MapSide<K, V>>> {
    Ok(own.with_input(ends)?.unwrap_or_else(|| Arc::clone(own)))
}

fn map_to_output<K: Writable, V: Writable>(
    mapper: &dyn MapSide<K, V>,
    output: &Output<K, V>,
    tasks: &mut dyn Iterator<Item = Task>,
) -> Result<Vec<Segment>> {
    for task in tasks {
        let mut writer = output.record_writer(&task)?;
        mapper.run(&mut Context::counting(&task, writer.as_mut(), TaskCounter::MapOutputRecords))?;
        writer.close()?;
    }
    Ok(Vec::new())
}

//! Settings become a job.

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_io::{AnyWritable, Text};
use mr_mapreduce::Job;

use super::classes::{Class, InputClass, MapperClass, ReducerClass};
use super::script::Protocol;
use super::stock::{self, Reducible};
use super::{Role, input, order, output};

pub(super) const REDUCES: &str = "mapreduce.job.reduces";

/// Settings that name Java code which Streaming would not run, and what to do instead.
const REFUSED: &[(&str, &str)] = &[
    ("mapreduce.job.map.class", "use -mapper"),
    ("mapreduce.job.reduce.class", "use -reducer"),
    ("mapreduce.job.partitioner.class", "use -partitioner"),
    ("mapreduce.job.inputformat.class", "use -inputformat"),
    ("mapreduce.job.outputformat.class", "use -outputformat"),
    ("stream.io.identifier.resolver.class", "-io takes text, keyonlytext, rawbytes or typedbytes"),
    ("mapreduce.input.pathFilter.class", "choose the files with a pattern in -input"),
    ("aggregator.descriptor.num", "write the descriptor as a -mapper command"),
];

/// The Streaming job that `conf` describes, usually after [`configure`](super::configure).
///
/// Give this function to [`Application::job`](mr_mapreduce::Application::job) and
/// [`Job::from_fn`] for its tasks to run in other processes.
pub fn job(conf: &Configuration) -> Result<Job> {
    for (key, advice) in REFUSED {
        ensure!(!conf.contains(key), "Streaming cannot use the setting {key}; {advice}");
    }
    let mut conf = conf.clone();
    conf.set("mr.api", "old");
    for key in ["mapreduce.output.textoutputformat.separator", "key.value.separator.in.input.line"] {
        if conf.get_raw(key) == Some(r"\t") {
            conf.set(key, '\t');
        }
    }
    let classes = Classes::read(&conf)?;
    if let Some(protocol) = classes.last_protocol(&conf)? {
        let [key, value] = protocol.java_classes();
        conf.set("mapreduce.job.output.key.class", key);
        conf.set("mapreduce.job.output.value.class", value);
    }
    if classes.are_all_text(&conf)? {
        order::check_text_keys(&conf)?;
        classes.build::<Text>(&conf)
    } else {
        classes.build::<AnyWritable>(&conf)
    }
}

struct Classes {
    mapper: MapperClass,
    combiner: Option<ReducerClass>,
    reducer: Option<ReducerClass>,
}

impl Classes {
    fn read(conf: &Configuration) -> Result<Self> {
        let has_reducers = conf.get_long(REDUCES, 1)? != 0;
        let reducer = |role: Role| ReducerClass::from_conf(conf, &role.class_key());
        Ok(Self {
            mapper: MapperClass::from_conf(conf, &Role::Mapper.class_key())?.unwrap_or(MapperClass::Identity),
            combiner: reducer(Role::Combiner)?
                .or(ReducerClass::from_conf(conf, "mapreduce.job.combine.class")?)
                .filter(|_| has_reducers),
            reducer: reducer(Role::Reducer)?.filter(|&class| has_reducers && class != ReducerClass::Identity),
        })
    }

    fn reducers(&self) -> impl Iterator<Item = (Role, ReducerClass)> {
        let both = [(Role::Combiner, self.combiner), (Role::Reducer, self.reducer)];
        both.into_iter().filter_map(|(role, class)| Some((role, class?)))
    }

    /// What the job's last stage writes, if that is a script.
    fn last_protocol(&self, conf: &Configuration) -> Result<Option<Protocol>> {
        match (self.mapper, self.reducer) {
            (_, Some(ReducerClass::Script)) => Protocol::written_by(conf, Role::Reducer).map(Some),
            (MapperClass::Script, None) => Protocol::written_by(conf, Role::Mapper).map(Some),
            _ => Ok(None),
        }
    }

    fn are_all_text(&self, conf: &Configuration) -> Result<bool> {
        let writes_text = |role| anyhow::Ok(Protocol::written_by(conf, role)? == Protocol::Text);
        let aggregates =
            |(_, class)| matches!(class, ReducerClass::Aggregate | ReducerClass::AggregateCombiner);
        let mut are_text = match self.mapper {
            MapperClass::Script => writes_text(Role::Mapper)?,
            MapperClass::FieldSelection | MapperClass::Aggregate => true,
            MapperClass::TokenCount | MapperClass::Regex => false,
            // Where only the files can tell, `aggregate` has each record checked.
            _ if self.reducers().any(aggregates) => true,
            MapperClass::Identity | MapperClass::Inverse => {
                matches!(
                    input::class(conf)?,
                    InputClass::KeyValue | InputClass::SequenceFileAsText | InputClass::TableAsText
                )
            }
        };
        for (role, class) in self.reducers() {
            are_text &= match class {
                ReducerClass::Script => writes_text(role)?,
                ReducerClass::LongSum | ReducerClass::FieldSelection => false,
                ReducerClass::Identity | ReducerClass::Aggregate | ReducerClass::AggregateCombiner => true,
            };
        }
        Ok(are_text)
    }

    fn build<T: Reducible>(&self, conf: &Configuration) -> Result<Job> {
        let mapper = stock::mapper::<T>(self.mapper, conf)?;
        let mut stages =
            order::arrange(input::read_into(Job::builder(conf, "streaming"), conf, mapper)?, conf)?;
        for (role, class) in self.reducers() {
            let reducer = T::reducer(class, conf, role)?;
            stages = if role == Role::Combiner { stages.combiner(reducer) } else { stages.reducer(reducer) };
        }
        output::write_from(stages, conf)
    }
}

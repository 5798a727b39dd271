//! The library's stages, fitted to Streaming's two record types.

use std::marker::PhantomData;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::{AnyWritable, LongWritable, Text, Writable, java};
use mr_mapreduce::aggregate::{ValueAggregatorCombiner, ValueAggregatorMapper, ValueAggregatorReducer};
use mr_mapreduce::stages::*;
use mr_mapreduce::{
    BoxedMapper, BoxedReducer, Context, Mapper, Reducer, Values, excerpt, map_fn, permanent, reduce_fn,
};

use super::cell::{Cell, Widen};
use super::classes::{InputClass, MapperClass, ReducerClass};
use super::script::Script;
use super::{Role, input};

type Any = AnyWritable;

pub(super) fn mapper<T: Cell>(
    class: MapperClass,
    conf: &Configuration,
) -> Result<BoxedMapper<Any, Any, T, T>> {
    Ok(match class {
        MapperClass::Script => Mapper::boxed(Script::new(conf, Role::Mapper)?),
        MapperClass::Identity => map_fn(T::pass).boxed(),
        MapperClass::Inverse => map_fn(|key, value, cx| T::pass(value, key, cx)).boxed(),
        MapperClass::Aggregate => fitted(ValueAggregatorMapper::default()),
        MapperClass::FieldSelection => {
            let mapper = FieldSelectionMapper::new(conf)?;
            fitted(if input::class(conf)? == InputClass::Text { mapper } else { mapper.with_input_key() })
        }
    })
}

/// A record type, with the reducers that take and emit it.
pub(super) trait Reducible: Cell {
    fn stock_reducer(class: ReducerClass, conf: &Configuration) -> Result<Option<Reduce<Self>>>;

    fn reducer(class: ReducerClass, conf: &Configuration, role: Role) -> Result<Reduce<Self>> {
        match class {
            ReducerClass::Script => Ok(Reducer::boxed(Script::new(conf, role)?)),
            ReducerClass::Identity => Ok(Reducer::boxed(Identity)),
            _ => Self::stock_reducer(class, conf)?.ok_or_else(|| {
                anyhow::anyhow!(
                    "aggregate goes only with scripts that write text, and with no other reducer class"
                )
            }),
        }
    }
}

type Reduce<T> = BoxedReducer<T, T, T, T>;

impl Reducible for Text {
    fn stock_reducer(class: ReducerClass, conf: &Configuration) -> Result<Option<Reduce<Self>>> {
        Ok(match class {
            ReducerClass::Aggregate => Some(ValueAggregatorReducer::new(conf)?.boxed()),
            ReducerClass::AggregateCombiner => Some(ValueAggregatorCombiner::new(conf)?.boxed()),
            _ => None,
        })
    }
}

impl Reducible for Any {
    fn stock_reducer(class: ReducerClass, conf: &Configuration) -> Result<Option<Reduce<Self>>> {
        Ok(match class {
            ReducerClass::LongSum => Some(reduce_fn(long_sum).boxed()),
            ReducerClass::FieldSelection => Some(FieldSelectionReducer::new(conf)?.boxed()),
            _ => None,
        })
    }
}

/// Unlike Hadoop's, it also adds up the numbers that a script printed.
fn long_sum(key: &Any, values: &mut Values<Any, Any>, cx: &mut Context<Any, Any>) -> Result<()> {
    let mut sum = 0_i64;
    while let Some(value) = values.next()? {
        let number = match value {
            Any::Long(number) => Some(number.0),
            Any::Text(text) => java::parse_long(text),
            _ => None,
        };
        let wrong = || permanent(format!("{} is not a whole number", excerpt(value.to_string().as_bytes())));
        sum = sum.wrapping_add(number.ok_or_else(wrong)?);
    }
    cx.write(key, Any::from(LongWritable(sum)))
}

fn fitted<M, T: Cell>(mapper: M) -> BoxedMapper<Any, Any, T, T>
where
    M: Mapper<Any, Any, KeyOut: Widen, ValueOut: Widen>,
{
    let (held, wide) = Default::default();
    Fitted { mapper, held, wide, emits: PhantomData }.boxed()
}

/// Runs a mapper that has fixed output types and no `setup` or `cleanup`.
#[derive(Clone)]
struct Fitted<M, K, V, T> {
    mapper: M,
    held: (K, V),
    wide: (Any, Any),
    emits: PhantomData<T>,
}

impl<M, K: Widen + Writable, V: Widen + Writable, T: Cell> Mapper<Any, Any> for Fitted<M, K, V, T>
where
    M: Mapper<Any, Any, KeyOut = K, ValueOut = V>,
{
    type KeyOut = T;
    type ValueOut = T;

    fn map(&mut self, key: &Any, value: &Any, cx: &mut Context<T, T>) -> Result<()> {
        let (task, Self { mapper, held, wide, .. }) = (cx.task(), self);
        let mut widen = |key: &K, value: &V| {
            held.0.clone_from(key);
            held.1.clone_from(value);
            held.0.move_into(&mut wide.0);
            held.1.move_into(&mut wide.1);
            T::pass(&wide.0, &wide.1, cx)
        };
        mapper.map(key, value, &mut Context::new(task, &mut widen))
    }
}

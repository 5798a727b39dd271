//! The library's stages, fitted to Streaming's two record types.

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::{AnyWritable, LongWritable, Text, java};
use mr_mapreduce::aggregate::{ValueAggregatorCombiner, ValueAggregatorMapper, ValueAggregatorReducer};
use mr_mapreduce::stages::*;
use mr_mapreduce::{
    BoxedMapper, BoxedReducer, Context, Mapper, Reducer, Values, excerpt, map_fn, permanent, reduce_fn,
};

use super::cell::{Cell, Widen, expect_text};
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
        MapperClass::Aggregate => fitted(ValueAggregatorMapper::default(), as_is),
        MapperClass::TokenCount => fitted(TokenCounter, expect_text),
        MapperClass::Regex => fitted(RegexMapper::from_conf(conf)?, expect_text),
        MapperClass::FieldSelection => {
            let mapper = FieldSelectionMapper::new(conf)?;
            fitted(
                if input::class(conf)? == InputClass::Text { mapper } else { mapper.with_input_key() },
                as_is,
            )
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

/// Runs a mapper that has fixed types and no `setup` or `cleanup`. `narrow` gives it its values.
fn fitted<M, V: 'static, T: Cell>(
    mut mapper: M,
    narrow: fn(&Any) -> Result<&V>,
) -> BoxedMapper<Any, Any, T, T>
where
    M: Mapper<Any, V, KeyOut: Widen, ValueOut: Widen>,
{
    let (mut held, mut wide) = <((M::KeyOut, M::ValueOut), (Any, Any))>::default();
    let fitted = map_fn(move |key: &Any, value: &Any, cx: &mut Context<T, T>| {
        let task = cx.task();
        let mut widen = |key: &M::KeyOut, value: &M::ValueOut| {
            held.0.clone_from(key);
            held.1.clone_from(value);
            held.0.move_into(&mut wide.0);
            held.1.move_into(&mut wide.1);
            T::pass(&wide.0, &wide.1, cx)
        };
        mapper.map(key, narrow(value)?, &mut Context::new(task, &mut widen))
    });
    fitted.boxed()
}

fn as_is(value: &Any) -> Result<&Any> {
    Ok(value)
}

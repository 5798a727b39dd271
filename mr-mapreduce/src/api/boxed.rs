//! Stages whose type is chosen at run time.

use anyhow::Result;
use mr_io::Writable;

use super::{Context, Fold, Mapper, Reducer, Values};
use crate::base::opaque_debug;

/// Any mapper from `(K, V)` to `(KO, VO)`, from [`Mapper::boxed`].
pub struct BoxedMapper<K, V, KO, VO>(Box<dyn AnyMapper<K, V, KO, VO>>);

opaque_debug!(BoxedMapper<K, V, KO, VO>);

/// Any reducer from `(K, V)` to `(KO, VO)`, from [`Reducer::boxed`].
pub struct BoxedReducer<K, V, KO, VO>(Box<dyn AnyReducer<K, V, KO, VO>>);

opaque_debug!(BoxedReducer<K, V, KO, VO>);

trait AnyMapper<K, V, KO, VO>: Send {
    fn copy(&self) -> BoxedMapper<K, V, KO, VO>;
    fn begin(&mut self, cx: &mut Context<KO, VO>) -> Result<()>;
    fn call(&mut self, key: &K, value: &V, cx: &mut Context<KO, VO>) -> Result<()>;
    fn end(&mut self, cx: &mut Context<KO, VO>) -> Result<()>;
    fn done(&self) -> bool;
}

trait AnyReducer<K, V, KO, VO>: Send {
    fn copy(&self) -> BoxedReducer<K, V, KO, VO>;
    fn kind(&self) -> (Fold, bool);
    fn merge(&self, total: &mut V, value: &V);
    fn begin(&mut self, cx: &mut Context<KO, VO>) -> Result<()>;
    fn call(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<KO, VO>) -> Result<()>;
    fn end(&mut self, cx: &mut Context<KO, VO>) -> Result<()>;
}

impl<K, V, M: Mapper<K, V>> AnyMapper<K, V, M::KeyOut, M::ValueOut> for M {
    fn copy(&self) -> BoxedMapper<K, V, M::KeyOut, M::ValueOut> {
        BoxedMapper::new(self.clone())
    }

    fn begin(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.setup(cx)
    }

    fn call(&mut self, key: &K, value: &V, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.map(key, value, cx)
    }

    fn end(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.cleanup(cx)
    }

    fn done(&self) -> bool {
        self.is_done()
    }
}

impl<K, V, R: Reducer<K, V>> AnyReducer<K, V, R::KeyOut, R::ValueOut> for R {
    fn copy(&self) -> BoxedReducer<K, V, R::KeyOut, R::ValueOut> {
        BoxedReducer::new(self.clone())
    }

    fn kind(&self) -> (Fold, bool) {
        (self.folds(), self.keeps_state())
    }

    fn merge(&self, total: &mut V, value: &V) {
        self.fold(total, value);
    }

    fn begin(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.setup(cx)
    }

    fn call(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<R::KeyOut, R::ValueOut>,
    ) -> Result<()> {
        self.reduce(key, values, cx)
    }

    fn end(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.cleanup(cx)
    }
}

impl<K, V, KO, VO> BoxedMapper<K, V, KO, VO> {
    pub(super) fn new(mapper: impl Mapper<K, V, KeyOut = KO, ValueOut = VO>) -> Self {
        Self(Box::new(mapper))
    }
}

impl<K, V, KO, VO> BoxedReducer<K, V, KO, VO> {
    pub(super) fn new(reducer: impl Reducer<K, V, KeyOut = KO, ValueOut = VO>) -> Self {
        Self(Box::new(reducer))
    }
}

impl<K, V, KO, VO> Clone for BoxedMapper<K, V, KO, VO> {
    fn clone(&self) -> Self {
        self.0.copy()
    }
}

impl<K, V, KO, VO> Clone for BoxedReducer<K, V, KO, VO> {
    fn clone(&self) -> Self {
        self.0.copy()
    }
}

impl<K: 'static, V: 'static, KO: Writable, VO: Writable> Mapper<K, V> for BoxedMapper<K, V, KO, VO> {
    type KeyOut = KO;
    type ValueOut = VO;

    fn setup(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.begin(cx)
    }

    #[inline]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.call(key, value, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.end(cx)
    }

    fn is_done(&self) -> bool {
        self.0.done()
    }
}

impl<K: 'static, V: 'static, KO: Writable, VO: Writable> Reducer<K, V> for BoxedReducer<K, V, KO, VO> {
    type KeyOut = KO;
    type ValueOut = VO;

    fn folds(&self) -> Fold {
        self.0.kind().0
    }

    #[inline]
    fn fold(&self, total: &mut V, value: &V) {
        self.0.merge(total, value);
    }

    fn keeps_state(&self) -> bool {
        self.0.kind().1
    }

    fn setup(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.begin(cx)
    }

    #[inline]
    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.call(key, values, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        self.0.end(cx)
    }
}

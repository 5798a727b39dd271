//! Hadoop MapReduce: the new API and the engine that runs it.

//! The parts of YARN's and MapReduce's protocol buffers that the client uses. Times are in milliseconds.

use std::fmt::Debug;

use prost::Message;

/// The many requests and replies that only wrap one message.
#[derive(Message)]
pub(super) struct One<T: Message + Default + Debug> {
    #[prost(message, optional, tag = 1)]
    pub(super) item: Option<T>,
}

#[derive(Message)]
pub(super) struct Many<T: Message + Default + Debug> {
    #[prost(message, repeated, tag = 1)]
    pub(super) items: Vec<T>,
}

/// An entry of a map.
#[derive(Message)]
pub(super) struct Keyed<T: Message + Default + Debug> {
    #[prost(string, tag = 1)]
    pub(super) key: String,
    #[prost(message, required, tag = 2)]
    pub(super) value: T,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub(super) struct AppId {
    #[prost(int32, tag = 1)]
    pub(super) number: i32,
    #[prost(int64, tag = 2)]
    pub(super) cluster: i64,
}

/// An id within its parent, as a job's is within its application's. It also asks for a job's tasks of one type.
#[derive(Message)]
pub(super) struct Within<T: Message + Default + Debug> {
    #[prost(message, required, tag = 1)]
    pub(super) parent: T,
    #[prost(int32, tag = 2)]
    pub(super) number: i32,
}

#[derive(Message)]
pub(super) struct AppQuery {
    #[prost(string, repeated, tag = 1)]
    pub(super) types: Vec<String>,
    #[prost(string, repeated, tag = 10)]
    pub(super) tags: Vec<String>,
}

pub(super) const APP_RUNNING: i32 = 5;

/// A job as the ResourceManager knows it.
#[derive(Message)]
pub(super) struct App {
    #[prost(message, required, tag = 1)]
    pub(super) id: AppId,
    #[prost(string, tag = 2)]
    pub(super) user: String,
    #[prost(string, tag = 4)]
    pub(super) name: String,
    /// With `port` and `token`, the way to its application master.
    #[prost(string, tag = 5)]
    pub(super) host: String,
    #[prost(int32, tag = 6)]
    pub(super) port: i32,
    #[prost(message, optional, tag = 7)]
    pub(super) token: Option<Token>,
    #[prost(int32, tag = 8)]
    pub(super) stage: i32,
    #[prost(string, tag = 10)]
    pub(super) diagnostics: String,
    #[prost(int64, tag = 11)]
    pub(super) started: i64,
    #[prost(int64, tag = 12)]
    pub(super) finished: i64,
    #[prost(int32, tag = 13)]
    pub(super) final_status: i32,
    #[prost(message, required, tag = 14)]
    pub(super) usage: Usage,
    #[prost(string, repeated, tag = 20)]
    pub(super) tags: Vec<String>,
    #[prost(message, required, tag = 23)]
    pub(super) priority: i32,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Token {
    #[prost(bytes = "vec", tag = 1)]
    pub(super) identifier: Vec<u8>,
    #[prost(bytes = "vec", tag = 2)]
    pub(super) password: Vec<u8>,
    #[prost(string, tag = 3)]
    pub(super) kind: String,
}

impl Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.kind)
    }
}

#[derive(Message)]
pub(super) struct Usage {
    #[prost(int32, tag = 2)]
    pub(super) reserved_containers: i32,
}

#[derive(Message)]
pub(super) struct Kill {
    #[prost(message, required, tag = 1)]
    pub(super) app: AppId,
    #[prost(string, tag = 2)]
    pub(super) reason: String,
}

#[derive(Message)]
pub(super) struct SetPriority {
    #[prost(message, required, tag = 1)]
    pub(super) app: AppId,
    #[prost(message, required, tag = 2)]
    pub(super) priority: i32,
}

pub(super) const NODE_RUNNING: i32 = 2;

#[derive(Message)]
pub(super) struct Node {
    /// Its first field is the memory in megabytes.
    #[prost(message, required, tag = 5)]
    pub(super) capacity: i64,
}

#[derive(Message)]
pub(super) struct NodeCounts {
    #[prost(int32, tag = 2)]
    pub(super) decommissioned: i32,
    #[prost(int32, tag = 3)]
    pub(super) active: i32,
    #[prost(int32, tag = 4)]
    pub(super) lost: i32,
    #[prost(int32, tag = 5)]
    pub(super) unhealthy: i32,
}

#[derive(Message)]
pub(super) struct Progress {
    #[prost(float, tag = 3)]
    pub(super) maps: f32,
    #[prost(float, tag = 4)]
    pub(super) reduces: f32,
}

pub(super) const TASK_SUCCEEDED: i32 = 4;

#[derive(Message)]
pub(super) struct Task {
    #[prost(message, required, tag = 1)]
    pub(super) id: TaskNumber,
    #[prost(int32, tag = 2)]
    pub(super) state: i32,
    #[prost(message, repeated, tag = 7)]
    pub(super) running_attempts: Vec<()>,
    /// What its attempts said when they failed, oldest first.
    #[prost(string, repeated, tag = 9)]
    pub(super) diagnostics: Vec<String>,
}

#[derive(Message)]
pub(super) struct TaskNumber {
    #[prost(uint32, tag = 3)]
    pub(super) index: u32,
}

#[derive(Message)]
pub(super) struct CounterGroup {
    #[prost(message, repeated, tag = 3)]
    pub(super) counters: Vec<Keyed<Counter>>,
}

#[derive(Message)]
pub(super) struct Counter {
    #[prost(int64, tag = 3)]
    pub(super) value: i64,
}

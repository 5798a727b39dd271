use std::fmt::{Debug, Display};

use mr_io::Writable;
use mr_mapreduce::{ClusterMetrics, JobId, TaskAttemptId, TaskId, TaskType};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::vectors::{check_wire, rows};

fn check<T: Writable + Display + Debug + PartialEq + Serialize + DeserializeOwned>(id: &T, expected: &Value) {
    assert_eq!(id.to_string(), expected["string"]);
    assert_eq!(serde_json::to_value(id).unwrap(), expected["string"]);
    assert_eq!(&T::deserialize(&expected["string"]).unwrap(), id);
    check_wire(id, &expected["bytes"]);
}

#[test]
fn ids_have_hadoops_text_and_bytes() {
    for row in rows("ids.jsonl") {
        let number = |field: &str| row[field].as_u64().unwrap() as u32;
        let job = JobId::new(row["identifier"].as_str().unwrap(), number("job_number"));
        let task_type = row["task_type"].as_str().unwrap().parse().unwrap();
        let task = TaskId::new(job.clone(), task_type, number("task_number"));
        check(&job, &row["job"]);
        check(&task, &row["task"]);
        check(&TaskAttemptId::new(task, number("attempt_number")), &row["attempt"]);
    }
}

#[test]
fn ids_parse_as_in_hadoop_but_never_to_negative_numbers() {
    for row in rows("ids-parse.jsonl") {
        let text = row["text"].as_str().unwrap();
        let parsed = match row["kind"].as_str().unwrap() {
            "job" => text.parse::<JobId>().map(|id| id.to_string()),
            "task" => text.parse::<TaskId>().map(|id| id.to_string()),
            _ => text.parse::<TaskAttemptId>().map(|id| id.to_string()),
        };
        let expected = row["result"].as_str().filter(|id| !id.contains('-'));
        // Hadoop cannot read its own task ids unless the tracker is a number.
        if text.starts_with("task_local") || text.starts_with("task__") {
            let tracker = text.split('_').nth(1).unwrap();
            let numeric = text.replacen(&format!("task_{tracker}"), "task_1", 1).parse::<TaskId>();
            assert_eq!(parsed.is_ok(), numeric.is_ok(), "{text}");
        } else {
            assert_eq!(parsed.ok().as_deref(), expected, "{text}");
        }
    }
}

#[test]
fn ids_sort_by_job_then_type_then_numbers() {
    let id = |job, task_type, index, attempt| {
        TaskAttemptId::new(TaskId::new(JobId::new("t", job), task_type, index), attempt)
    };
    let (map, reduce) = (TaskType::Map, TaskType::Reduce);
    let ids = [id(1, map, 2, 9), id(1, map, 2, 10), id(1, map, 3, 0), id(1, reduce, 0, 0), id(2, map, 0, 0)];
    assert!(ids.is_sorted_by(|a, b| a < b));
}

#[test]
fn numbers_outside_a_java_int_are_refused() {
    assert!(JobId::new("t", 1 << 31).write(&mut Vec::new()).is_err());
    assert!(JobId::default().read_fields(&mut &b"\xff\xff\xff\xff\0"[..]).is_err());
}

#[test]
fn cluster_metrics_have_hadoops_bytes() {
    for row in rows("cluster-metrics.jsonl") {
        check_wire::<ClusterMetrics>(&serde_json::from_value(row.clone()).unwrap(), &row["bytes"]);
    }
}

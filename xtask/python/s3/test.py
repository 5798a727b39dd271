"""Uses S3 as people do, and looks at the result with boto3."""

import json
import os
import random
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import faults
from lab import BUCKET, ENDPOINT, SECRET, Lab, run_chosen
from proxy import Fault, Proxy, error

NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def words(count: int) -> bytes:
    choose = random.Random(count).randrange
    return b"".join(b"w%d %d\n" % (choose(500), choose(9)) for _ in range(count))


def always(fault: Fault) -> Callable[[int, str], Fault]:
    return lambda _number, _line: fault


def the_examples_write_the_same_bytes(lab: Lab) -> None:
    (lab.folder / "in").mkdir()
    for name in ["a", "b + c", "50% é雪"]:
        (lab.folder / "in" / name).write_bytes(words(3000 + len(name)))
    lab.run("mr fs -mkdir -p $S3; mr fs -put in $S3/in")
    small = "-D mapreduce.input.fileinputformat.split.maxsize=9000"
    for name, job in {
        "count": f"mr-examples wordcount {small} -D mapreduce.job.reduces=3 @/in @/count",
        "processes": f"mr-examples wordcount {small} -D mr.task.isolation=process @/in @/processes",
        "combined": "mr-examples multifilewc @/in @/combined",
        "two jobs + 1%": "mr-examples grep @/in '@/two jobs + 1%' 'w1[0-9]'",
        "rows": "mr-examples teragen -D mapreduce.job.maps=2 -D fs.s3a.multipart.size=5M 130000 @/rows",
        "sorted": "mr-examples terasort -D mapreduce.job.reduces=2 @/rows @/sorted",
        "piped": "mr streaming -files @/in/a#side -input @/in -output @/piped -mapper 'cat - side' -reducer uniq",
    }.items():
        lab.run(job.replace("@", str(lab.folder)))
        lab.run(job.replace("@", f"s3a://{BUCKET}/{lab.prefix[:-1]}"))
        assert lab.objects(name) == lab.files(name) and len(lab.files(name)) > 1, name
    assert not lab.uploads() and "/." not in lab.run("mr fs -ls $S3")


def mr_fs_works(lab: Lab) -> None:
    data = random.Random(1).randbytes(19 << 20)
    (lab.folder / "big").write_bytes(data)
    lab.run("mr fs -mkdir -p $S3/d/empty; mr fs -put big $S3/d; mr fs -cp $S3/d $S3/e; mr fs -mv $S3/e $S3/f")
    lab.refused("mr fs -put big $S3/d", "exists")
    lab.run("mr fs -put -f big $S3/d; mr fs -get $S3/f/big got; cmp big got; mr fs -test -d $S3/f/empty")
    assert lab.objects("d")["big"] == data and str(len(data)) in lab.run("mr fs -ls $S3/d")
    lab.run("mr fs -rm -r $S3/d $S3/f")
    assert not lab.names("d") + lab.names("e") + lab.names("f") + lab.uploads()


def markers_pages_and_patterns(lab: Lab) -> None:
    for marker in ["in/", "in/2025/", "in/2025_$folder$"]:
        lab.put(marker, b"")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: lab.put(f"in/2025/day-{n:04}", b"tide\n"), range(1010)))
    lab.run("mr-examples wordcount $S3'/in/*' $S3/all")
    assert lab.objects("all")["part-r-00000"] == b"tide\t1010\n"
    with Proxy() as proxy:
        lab.run("mr-examples wordcount $S3'/in/2025/day-001*' $S3/ten", AWS_ENDPOINT_URL=proxy.url)
    assert lab.objects("ten")["part-r-00000"] == b"tide\t10\n"
    assert proxy.bytes_sent < 30_000, "it listed more than the pattern's prefix"


def scripts_see_nothing_early_and_keep_side_files(lab: Lab) -> None:
    lab.put("in/a", b"tide\n")
    mapper = "sh -c 'mr fs -put - \\$mapreduce_task_output_dir/side'"
    lab.run(f'mr streaming -input $S3/in -output $S3/out -mapper "{mapper}" -reducer NONE')
    assert lab.objects("out") == {"_SUCCESS": b"", "part-00000": b"", "side": b"tide\n"}

    early: list[list[str]] = []
    with Proxy(lambda _, line: early.append(lab.names("late")) if "_COMMITTING" in line else None) as proxy:
        lab.run("mr-examples wordcount $S3/in $S3/late", AWS_ENDPOINT_URL=proxy.url)
    assert early[0] == []

    keys = f"-D fs.s3a.access.key={os.environ['AWS_ACCESS_KEY_ID']} -D fs.s3a.secret.key={SECRET}"
    said = lab.run(f"mr streaming {keys} -input $S3/in -output $S3/env -mapper env -reducer NONE", **NO_KEYS)
    kept = b"".join([*lab.objects("env").values(), *lab.files("state").values(), said.encode()])
    assert b"mapreduce_task_id" in kept and SECRET.encode() not in kept


def only_the_wanted_columns_are_fetched(lab: Lab) -> None:
    noise = random.Random(1).randbytes
    rows = (json.dumps({"n": n % 3, "noise": noise(500).hex()}) + "\n" for n in range(12_000))
    lab.put("in/a", "".join(rows).encode())
    write = "-D mr.table.schema='n int, noise string' -outputformat ParquetOutputFormat"
    lab.run(f"mr streaming {write} -input $S3/in -output $S3/table -mapper cat -reducer NONE")
    with Proxy() as proxy:
        read = "-D mr.table.columns=n -inputformat ParquetAsTextInputFormat -mapper cat -reducer NONE"
        lab.run(f"mr streaming {read} -input $S3/table -output $S3/out", AWS_ENDPOINT_URL=proxy.url)
    assert b"".join(lab.objects("out").values()).count(b"\n") == 12_000
    assert proxy.bytes_sent < 500_000 < sum(map(len, lab.objects("table").values())) / 10


def an_object_that_is_replaced_fails_the_job(lab: Lab) -> None:
    lab.put("in/a", b"old\n")
    with Proxy(lambda _, line: lab.put("in/a", b"new\n") if line.startswith("GET") and "in/a " in line else None) as proxy:
        lab.refused("mr-examples wordcount $S3/in $S3/out", "changed after it was listed", AWS_ENDPOINT_URL=proxy.url)
    assert not lab.names("out") + lab.uploads()


def a_wrong_key_region_or_bucket_is_named_at_once(lab: Lab) -> None:
    job = "mr-examples wordcount $S3/in $S3/out"
    for command, cause, variables in [
        (job, "the secret key is wrong", {"AWS_SECRET_ACCESS_KEY": "hush"}),
        (job, "does not know the access key", {"AWS_ACCESS_KEY_ID": "hush"}),
        (job, "no keys", NO_KEYS),
        ("mr fs -ls s3://absent/x", "the bucket does not exist", {}),
        ("mr fs -ls s3a://me:hush@test/x", "password", {}),
        ("mr fs -D fs.s3a.encryption.algorithm=CSE-KMS -ls $S3", "encrypted on the client", {}),
    ]:
        with Proxy() as proxy:
            said = lab.refused(command, cause, AWS_ENDPOINT_URL=proxy.url, **variables)
        assert ("hush" not in said or "hush" in command) and len(proxy.requests) <= 4, (said, proxy.requests)
    for answer, cause in [
        (error(301, "PermanentRedirect"), "another region"),
        (error(400, "AuthorizationHeaderMalformed"), "another region"),
        (error(400, "InvalidToken", "<Token-0>hush</Token-0>"), "session token"),
    ]:
        with Proxy(always(Fault(answer))) as proxy:
            assert "hush" not in lab.refused(job, cause, AWS_ENDPOINT_URL=proxy.url)
        assert len(proxy.requests) <= 4


def encryption_is_asked_for(lab: Lab) -> None:
    lab.put("in/a", b"tide\n")
    with Proxy(lambda _, line: Fault(error(403, "AccessDenied")) if line.startswith("POST") else None) as proxy:
        setting = f"-D fs.s3a.bucket.{BUCKET}.encryption.algorithm=SSE-KMS -D fs.s3a.encryption.key=arn"
        lab.refused(f"mr-examples wordcount {setting} $S3/in $S3/out", "AccessDenied", AWS_ENDPOINT_URL=proxy.url)
    sent = next(headers for line, headers in zip(proxy.requests, proxy.headers) if line.startswith("POST"))
    assert sent["x-amz-server-side-encryption"] == "aws:kms"
    assert sent["x-amz-server-side-encryption-aws-kms-key-id"] == "arn"


class Roles(BaseHTTPRequestHandler):
    """Stands in for the services that give a container or an instance its keys."""

    def answer(self) -> None:
        keys = {"AccessKeyId": os.environ["AWS_ACCESS_KEY_ID"], "SecretAccessKey": SECRET, "Token": ""}
        body = json.dumps(keys | {"Expiration": "2100-01-01T00:00:00Z"}) if self.path.endswith("role") else "role"
        self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{body}".encode())

    do_GET = do_PUT = answer


def keys_come_from_profiles_and_roles(lab: Lab) -> None:
    lab.put("a", b"tide")
    profile = f"[lab]\naws_access_key_id={os.environ['AWS_ACCESS_KEY_ID']}\naws_secret_access_key={SECRET}\n"
    (lab.folder / "keys").write_text(f"{profile}endpoint_url={ENDPOINT}\n")
    with HTTPServer(("127.0.0.1", 0), Roles) as roles:
        threading.Thread(target=roles.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{roles.server_port}"
        for source in [
            {"AWS_PROFILE": "lab", "AWS_SHARED_CREDENTIALS_FILE": "keys"},
            {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{url}/role"},
            {"AWS_EC2_METADATA_DISABLED": ""},
        ]:
            assert lab.run("mr fs -cat $S3/a", AWS_EC2_METADATA_SERVICE_ENDPOINT=url, **NO_KEYS, **source) == "tide"
        roles.shutdown()


def mrjob_runs(lab: Lab) -> None:
    lab.put("in/a", b"the tide the\nferry\n")
    job = f"{sys.executable} -m mrjob.examples.mr_word_freq_count --no-conf -r hadoop --python-bin {sys.executable}"
    job += " --hadoop-bin $(command -v mr) --hadoop-streaming-jar /dev/null --hadoop-tmp-dir $S3/tmp"
    assert '"the"\t2' in lab.run(f"{job} $S3/in/a --output-dir $S3/out --cat-output")
    assert lab.objects("out")["part-00000"] == b'"ferry"\t1\n"the"\t2\n"tide"\t1\n'


run_chosen(
    [
        the_examples_write_the_same_bytes,
        mr_fs_works,
        markers_pages_and_patterns,
        scripts_see_nothing_early_and_keep_side_files,
        only_the_wanted_columns_are_fetched,
        an_object_that_is_replaced_fails_the_job,
        a_wrong_key_region_or_bucket_is_named_at_once,
        encryption_is_asked_for,
        keys_come_from_profiles_and_roles,
        mrjob_runs,
        *faults.CHECKS,
    ]
)

"""Memory, time and launches stay in proportion, whatever the shape of the job."""

from pathlib import Path

from harness import MB, Box


def test_large_records_fit_the_budget(box: Box) -> None:
    with (box.input / "data.txt").open("wb") as file:
        file.writelines(b"%08d\t%s\n" % (n * 7919 % 31, b"v" * 6_000_000) for n in range(30))
    job = box.streaming(conf={"mr.memory": "64m", "mr.slots": 2}, flags=["-combiner", "cat"])
    assert job.wait() == 0, job.gist()
    assert job.parts()[0].stat().st_size == 30 * 6_000_010
    assert 0 < job.peak_rss <= 100 * MB


def test_200000_maps_fit_the_budget(box: Box) -> None:
    box.write("data.txt", b"line\n" * 1_000_000)
    job = box.example("recordcounter", box.input, conf={"mr.memory": "16m", "mr.slots": 2})
    assert job.wait() == 0, job.gist()
    assert "Launched map tasks=200000\n" in job.log()
    assert 0 < job.peak_rss <= 64 * MB


def test_a_combiner_starts_a_few_times_for_each_reducer(box: Box) -> None:
    box.write("data.txt", b"".join(b"user%d\tday-%d\t%d.25\n" % (n % 997, n % 365, n) for n in range(1_200_000)))
    combiner = box.script("echo >> launches; exec head -n 1")
    flags = ["-inputformat", "KeyValueTextInputFormat", "-combiner", combiner]
    job = box.streaming(reducers=20, conf={"mr.memory": "4g", "mr.slots": 2}, flags=flags)
    assert job.wait() == 0, job.gist()
    assert (box.control / "launches").stat().st_size <= 40


def test_files_cost_no_more_as_arguments_than_in_a_folder(box: Box) -> None:
    names = [box.write(f"{'a-long-name-' * 4}{n}", b"a\n").relative_to(box.root) for n in range(10_000)]
    seconds = []
    for inputs in [[Path("in")], names]:
        job = box.example("wordcount", *inputs, out=box.results / str(len(inputs)))
        job.right([b"a\t10000\n"])
        seconds.append(job.cpu_seconds)
    assert seconds[1] <= 3 * seconds[0] + 0.2

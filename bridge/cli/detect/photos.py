"""`dpm detect` on photos."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bridge.batch import Finding, Job, detect_files
from bridge.cli.detect.run import DetectionRun
from bridge.cli.terminal import count, describe, echo, progress
from dpm.io import FORMAT_OF_SUFFIX, distinct_numbers, distinct_stems
from dpm.results import ImageResult, Journal


class PhotoJobs:
    """The photos of a run, with the `names` that the outputs give them."""

    def __init__(
        self, run: DetectionRun, paths: list[Path], names: list[str], draw: Path | None
    ) -> None:
        self._run, self._names = run, names
        self.jobs = [Job(p, draw and _picture(draw, n)) for p, n in zip(paths, names, strict=True)]
        self.ids = distinct_numbers([PurePosixPath(name).stem for name in names])
        self.keys: list[bytes] = []

    def show(self) -> None:
        """Print each photo's detections."""
        for job, finding in self._detect(self.jobs):
            echo(describe(job.image, self._run.tally(finding.detections, "image")))

    def fill(self, log: Journal) -> None:
        """Do the photos that the journal lacks."""
        keys = {job: log.key(job.image) for job in self.jobs}
        left = [j for j in keys if keys[j] not in log or (j.picture and not j.picture.exists())]
        if len(left) < len(keys):
            echo(f"Resuming: {len(keys) - len(left):,} of {count(len(keys), 'image')} done.")
        for job, finding in self._detect(left):
            log.add(keys[job], *finding)
        self.keys = list(keys.values())

    def results(self, log: Journal) -> Iterator[ImageResult]:
        """Read back what the journal holds."""
        stems = distinct_stems(self._names)
        for key, name, stem, id in zip(self.keys, self._names, stems, self.ids, strict=True):
            if key in log:
                size, found = log[key]
                yield ImageResult(name, stem, id, size, self._run.tally(found, "image"))

    def _detect(self, jobs: list[Job]) -> Iterator[tuple[Job, Finding]]:
        run = self._run
        findings = detect_files(run.detector, jobs, parts=run.parts, **run.spread) if jobs else ()
        for finding, job in zip(progress(findings, len(jobs), "Detecting"), jobs, strict=True):
            if isinstance(finding, Finding):
                run.sizes[job.image] = finding.size
                yield job, finding
            else:
                run.fail(finding, "image")


def _picture(folder: Path, name: str) -> Path:
    known = PurePosixPath(name).suffix.lower() in FORMAT_OF_SUFFIX
    return folder / (name if known else f"{name}.png")

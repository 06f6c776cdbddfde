"""What the scripts on the default method share: one scoring pass, kept in a compact form."""

import dpm
from bridge.cli.terminal import progress
from bridge.methods.coverage.evidence import Voting, gather


def evidence(scene):
    return gather(scene.candidates, Voting(scene.candidates.floor))


def blank(model):
    return dpm.Scanner(model).scan([[0]])[0]


def floor(model):
    return blank(model).candidates.floor


def survey(paths, dataset, views):
    """For each model file, `{name: [view(scene) for each image]}`."""
    scanner = dpm.Scanner([dpm.load_model(path) for path in paths], threads=1)

    def look(image):
        return [[view(scene) for view in views.values()] for scene in scanner.scan(image.path)]

    seen = list(progress(dpm.parallel_map(look, dataset), len(dataset), "Scoring"))
    return [
        dict(zip(views, zip(*each, strict=True), strict=True)) for each in zip(*seen, strict=True)
    ]


def release3_classes(models):
    return sorted((models / "release3/VOC2008").glob("*_final.mat"))

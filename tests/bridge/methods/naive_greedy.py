"""Section 3.3.3 as it is written: discount every map, then score every candidate afresh."""

import numpy as np

from dpm.boxes import area, intersection


class NaiveGreedy:
    def __init__(self, scene, method):
        self.scene, self.found, self.method = scene, scene.candidates, method
        self.model = self.found.model
        self.side = scene.responses.pyramid.geometry.pixels_per_cell
        self.maps = {}
        for index, level in zip(
            self.found.votes.filter.flat, self.found.votes.level.flat, strict=True
        ):
            values, origin = scene.responses.filter(index, level)
            cells = np.indices(values.shape) + np.reshape(origin, (2, 1, 1))
            self.maps[index, level] = values.astype(float), cells
        self.roots = {component.parts[0].content for component in self.model.components}

    def place(self, candidate, slot):
        """A vote's best score, and the cell and the response there."""
        votes = self.found.votes[candidate]
        values, cells = self.maps[votes.filter[slot], votes.level[slot]]
        dy, dx = (votes.cell[slot] + votes.displacement[slot])[:, None, None] - cells
        moves = self.model.components[self.found.component[candidate]].parts[slot].deformation
        ax, bx, ay, by = moves or (0, 0, 0, 0)
        reach = self.model.max_displacement if moves else 0
        scores = values - ax * dx**2 - bx * dx - ay * dy**2 - by * dy
        if reach is not None:
            scores[np.maximum(abs(dx), abs(dy)) > reach] = -np.inf
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        return scores[y, x], cells[:, y, x], values[y, x]

    def discount(self, index, level, cell, response):
        influence = self.method.roots if index in self.roots else self.method.parts
        if influence is None:
            return
        centre = (cell + 1 + self.half(index)) * self.side[level]
        for (other, at), (values, cells) in self.maps.items():
            same_kind = (other in self.roots) == (index in self.roots)
            if same_kind and abs(at - level) <= influence.octaves * self.model.interval:
                nearest = np.floor(centre / self.side[at] - 1 - self.half(other) + 0.500001)
                dy, dx = cells - nearest[:, None, None]
                across, down = np.broadcast_to(influence.radius, 2) + 1e-9
                distance = np.hypot(dx / across, dy / down)
                power = {"flat": np.inf, "linear": 1, "quadratic": 2}[influence.decay]
                inside = distance < 1
                values[inside] -= max(response + influence.shift, 0) * (
                    1 - distance[inside] ** power
                )

    def half(self, index):
        return np.array(self.model.filters[index].shape[:2]) / 2

    def expand(self, best, margins):
        found, rule = self.found, self.method.expansion
        areas, shared = area(found.xyxy), intersection(found.xyxy[[best]], found.xyxy)[0]
        larger = [b for a, b in rule.super_components if a == found.component[best]]
        associated = (
            (found.level >= found.level[best])
            & (shared >= rule.least * areas[best])
            & (areas <= rule.max_area * areas[best])
            & np.isin(found.component, [found.component[best], *larger])
        )
        scale = self.side[found.level] / self.side[found.level[best]]
        return np.where(associated, margins * scale**rule.power, -np.inf).argmax()

    def penalties(self, boxes, gains):
        rule, xyxy = self.method.overlap, self.found.xyxy
        shared, own, other = intersection(xyxy, xyxy[boxes]), area(xyxy)[:, None], area(xyxy[boxes])
        overlap = (
            shared
            / {
                "union": own + other - shared,
                "larger": np.maximum(own, other),
                "smaller": np.minimum(own, other),
                "candidate": own,
                "detection": other,
            }[rule.over]
        )
        terms = rule.strength * overlap * (overlap >= rule.least) * gains
        return getattr(terms, rule.combine)(axis=1, initial=0)

    def run(self, limit):
        """The picks, the candidates whose boxes they report, and their gains."""
        found, picks, boxes, gains = self.found, [], [], []
        slots = range(found.votes.filter.shape[1])
        while len(picks) < limit:
            placed = [[self.place(i, slot) for slot in slots] for i in range(len(found))]
            margins = found.bias + [sum(p[0] for p in row) for row in placed] - self.scene.threshold
            if self.method.overlap:
                margins -= self.penalties(boxes, gains)
            margins[picks] = -np.inf
            best = int(margins.argmax())
            if margins[best] <= self.method.cost:
                break
            picks.append(best)
            gains.append(margins[best])
            boxes.append(self.expand(best, margins) if self.method.expansion else best)
            votes = found.votes[best]
            for slot, (_, cell, response) in enumerate(placed[best]):
                self.discount(votes.filter[slot], votes.level[slot], cell, response)
        return picks, boxes, gains

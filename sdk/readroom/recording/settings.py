"""Turns the options of a recorded run into JSON, and back."""

import json
import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from readroom.core.errors import MediaWarning
from readroom.core.options import FILE, SPECS, Options, Regions, Zone, plain_option
from readroom.core.tuning import merged_tuning
from readroom.core.validation import plain
from readroom.engine.plan import ALWAYS, BEHAVIOR, BUILT_IN, FROM_WORDS, Plan
from readroom.runtime.manifest import Form
from readroom.runtime.networks import Networks

RECORDED = [name for name, spec in SPECS.items() if spec.is_recorded and name != "zone"]
FILES = [name for name in RECORDED if SPECS[name].kind is FILE]


def stored_options(plan: Plan) -> dict[str, Any]:
    """Returns the options that decide what is perceived, as JSON holds them."""
    options, zone = plan.options, plan.options.zone
    stored = {name: plain_option(options, name) for name in RECORDED}
    stored |= {name: os.path.abspath(stored[name]) for name in FILES if stored[name]}
    stored["calibration"] = options.calibration and asdict(options.calibration)
    stored["gestures"] = [os.path.abspath(path) for path in options.gestures or ()] or None
    taught = {gesture.name for gesture in plan.gestures}  # these are on whatever `cues` says
    cues = None if options.cues is None else sorted(set(map(plan.check, options.cues)) - taught)
    untaught = replace(options, gestures=None, tuning=None)
    known = plan.types & (BUILT_IN | set(plan.adapter.tasks if plan.adapter else ()))
    if cues is None and known != Plan.of(untaught).types:  # subscribing has turned some on
        cues = sorted(known - ALWAYS)
    far_m = None if zone is None or math.isinf(zone.max_distance_m) else float(zone.max_distance_m)
    stored |= {
        "cues": cues,
        "zone": zone and {"region": [float(x) for x in zone.region], "range_m": [float(zone.min_distance_m), far_m]},
    }
    if zone and len(zone.exclude):
        stored["zone"]["exclude"] = plain(zone.exclude, Regions)
    return json.loads(json.dumps(stored))


def with_defaults(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Returns stored options, with the defaults of those that are newer than the recording."""
    return json.loads(json.dumps({name: getattr(Options, name) for name in RECORDED})) | dict(stored)


def forms_in_use(networks: Networks) -> dict[str, Form]:
    """Returns the precision at which each loaded network runs."""
    return {name: networks.form(name) for name in networks._loaded}


def options_of(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keyword arguments of a room: those given and, for the rest, the stored ones."""
    options = {name: plain(stored[name], SPECS[name].kind) for name in RECORDED}
    if zone := stored["zone"]:
        near_m, far_m = zone["range_m"]
        exclude = plain(zone.get("exclude", ()), Regions)
        options["zone"] = Zone(tuple(zone["region"]), math.inf if far_m is None else far_m, near_m, exclude)
    if options["gestures"] and "gestures" not in given:
        for path in (path for path in options["gestures"] if not os.path.exists(path)):
            warnings.warn(f"{path}: the recording's gesture is missing, and left out", MediaWarning, stacklevel=2)
        options["gestures"] = list(filter(os.path.exists, options["gestures"])) or None
    if stored["gestures"] and options["tuning"]:
        taught = Plan.of(Options.of({"gestures": given.get("gestures", options["gestures"])})).gestures
        kept = BUILT_IN | {gesture.name for gesture in taught}
        options["tuning"] = {name: each for name, each in options["tuning"].items() if name in kept}
    if given.get("cues_only"):
        cues = options["cues"] and [name for name in options["cues"] if name in BUILT_IN - BEHAVIOR - FROM_WORDS]
        options |= {"model": None, "adapter": None, "cues": cues}
    if options["tuning"] and isinstance(given.get("tuning"), Mapping):
        tuning = merged_tuning(options["tuning"], Options(tuning=given["tuning"]).tuning)
        return {**options, **given, "tuning": tuning}
    return options | dict(given)

"""Says which talking video trains a speaker network, and runs that training from the files to the model."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from tqdm import tqdm

from readroom.conversation.lip_match import SpeakerModel
from readroom.core.errors import InputError
from readroom.core.numeric import Floats
from readroom.datasets.layouts import VIDEO, find_clips, media_files
from readroom.training import fit_speaker
from readroom.training.extract import read_sound
from readroom.training.recipe import read_recipe
from readroom.training.speaker_clips import TalkingClipReader


class TalkingCorpus(msgspec.Struct, forbid_unknown_fields=True):
    """Describes one folder of video in which people talk, one at a time, with their own sound."""

    name: str
    path: str
    licence: str = "not stated"
    left_out: list[str] = []
    """Subjects who are kept for testing."""

    def videos(self, data: Path, skipped: list[str]) -> Iterator[tuple[Path, str]]:
        """Yields each video with its subject: that of a labels.csv, or else its folder, or else the file itself."""
        source = data / self.path
        if source.is_dir() and not (source / "labels.csv").exists():
            paths = [path for path in media_files(source) if path.suffix.lower() in VIDEO]
            found = [(path, path.relative_to(source).parts[0]) for path in paths]
        elif source.suffix.lower() in VIDEO:
            raise InputError(f"{source}: give a folder with video of several people, not one file")
        else:
            clips, bad_rows = find_clips(source)
            found = [(clip.path, clip.subject) for clip in clips]
            skipped += bad_rows
        return ((path, f"{self.name}/{subject}") for path, subject in found if subject not in self.left_out)


class SpeakerRecipe(msgspec.Struct, forbid_unknown_fields=True):
    """Holds the content of a recipe such as models/speaker.recipe.json. Its paths are under the data folder."""

    talking: list[TalkingCorpus]
    noise: str | None = None
    """A folder of recorded noises for the spoiled copies of the sound. Without it they are synthetic."""
    rooms: str | None = None
    """The same for the impulse responses of rooms."""
    steps: Annotated[int, msgspec.Meta(ge=20, le=1_000_000)] = 1200
    v: int = 1

    @classmethod
    def load(cls, path: Path | None) -> "SpeakerRecipe":
        """Reads a recipe. With no path, returns one for all the video in the data folder."""
        return read_recipe(path, cls, "models/speaker.recipe.json") if path else cls([TalkingCorpus("data", ".")])

    def train(self, data: Path, cache: Path, skipped: list[str]) -> SpeakerModel:
        """Returns the trained network, and adds a line to `skipped` for each clip that can't be used."""
        videos = [video for corpus in self.talking for video in corpus.videos(data, skipped)]
        fit_speaker.check_enough({subject for _, subject in videos})
        reader, clips = TalkingClipReader(cache, _sounds(data, self.noise), _sounds(data, self.rooms)), []
        print(f"Reading {len(videos)} clips", file=sys.stderr)
        for path, subject in tqdm(videos, unit="clip", disable=None, leave=False):
            try:
                clip = reader.read(path, subject)
                if not fit_speaker.window_starts(clip, clip.mouths[0]):
                    raise InputError(f"{path}: nobody talks alone in its picture for 3 s")
                clips.append(clip)
            except InputError as error:
                skipped.append(str(error))
            except OSError as error:
                skipped.append(f"{path}: can't be read ({error.strerror})")
        return fit_speaker.train(clips, self.steps, {"corpora": {each.name: each.licence for each in self.talking}})


def _sounds(data: Path, folder: str | None) -> list[Floats]:
    if folder is None:
        return []
    if not (paths := media_files(data / folder)):
        raise InputError(f"{data / folder}: the recipe names it, but it holds no sound files")
    return [read_sound(path) for path in paths]

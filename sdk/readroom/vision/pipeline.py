"""The vision stage as a whole: a frame in, the people in it out."""

from collections.abc import Iterator, Set

from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.core.state import People, Person
from readroom.runtime.networks import Networks
from readroom.vision.admission import Admission
from readroom.vision.camera import CameraModel
from readroom.vision.landmarks import Backend, Part
from readroom.vision.legibility import Legibility
from readroom.vision.mediapipe_backend import MediaPipeBackend
from readroom.vision.onnx_backend import OnnxBackend
from readroom.vision.schedule import Schedule
from readroom.vision.tracker import Tracker

MOST_STRETCH = 1.4  # from 4:3 to 16:9 is the same view; from wide to tall is another


def _is_same_view(before: CameraModel, after: CameraModel) -> bool:
    return 1 / MOST_STRETCH < after.width / after.height * before.height / before.width < MOST_STRETCH


class VisionPipeline:
    def __init__(self, options: Options, parts: Set[Part], networks: Networks, ids: Iterator[int]) -> None:
        self._options, self._parts, self._networks, self._ids = options, parts, networks, ids
        self.schedule = Schedule()
        self._view: tuple[CameraModel, Admission, Tracker] | None = None
        self._backend: Backend | None = None
        self._legibility = Legibility(networks if options.backend == "onnx" else None)

    def look(self, frame: Frame) -> People:
        """`frame` is upright."""
        is_known = self._view and (self._view[0].width, self._view[0].height) == (frame.width, frame.height)
        camera = self._view[0] if self._view and is_known else CameraModel.of(self._options, frame.width, frame.height)
        if self._view is None or not _is_same_view(self._view[0], camera):
            self.close()
            admission = Admission(self._options, camera)
            self._view = camera, admission, Tracker(self._options, admission, self._ids)
        before, admission, tracker = self._view
        if camera is not before:
            admission.rescale(camera)
            tracker.rescale(camera.width / before.width, camera.height / before.height)
            self._view = camera, admission, tracker
        tracker.watch_posters(frame.bgr, frame.t)
        seen = list(frame.landmarks)
        if frame.bgr is not None:
            self._backend = self._backend or self._open_backend(admission)
            seen = self._backend.look(frame.bgr, frame.t)
        return self._legibility.vet(tracker.update(seen, frame.bgr, frame.t, camera, frame.still), frame)

    def configure(self, options: Options) -> None:
        """Takes a new zone and tuning, from the next frame on."""
        self._options = options
        if self._view:
            _, admission, tracker = self._view
            admission.configure(options)
            tracker.configure(options)

    def earlier(self, person: int) -> list[tuple[float, Person]]:
        """The frames in which a newcomer was seen before they counted. They are given once."""
        earlier = self._view[2].earlier(person) if self._view else []
        return [(t, self._legibility.believed(each, person)) for t, each in earlier]

    def last_seen(self) -> dict[int, float]:
        """When each person who is still counted as present was last seen."""
        return self._view[2].last_seen() if self._view else {}

    def close(self) -> None:
        """Forgets everyone. The next frame starts afresh."""
        if self._backend:
            self._backend.close()
        self._view = self._backend = None

    def _open_backend(self, admission: Admission) -> Backend:
        if self._options.backend == "mediapipe":
            return MediaPipeBackend(self._parts, self._options.max_people)
        return OnnxBackend(self._networks, self._parts, admission, self.schedule)

"""Defines the message types that are not part of every ROS 2. Their fields are in the order in which they are sent."""

from functools import cache
from typing import Any

HEADER = "std_msgs/Header header"
POINT = "hri_msgs/NormalizedPointOfInterest2D"
FIELDS = {
    "audio_common_msgs/msg/AudioData": "uint8[] data",
    "audio_common_msgs/msg/AudioDataStamped": f"{HEADER}, audio_common_msgs/AudioData audio",
    "audio_common_msgs/msg/AudioInfo": (
        "uint8 channels, uint32 sample_rate, string sample_format, uint32 bitrate, string coding_format"
    ),
    "hri_msgs/msg/EngagementLevel": f"{HEADER}, uint8 level",
    "hri_msgs/msg/Expression": f"{HEADER}, string expression, float32 valence, float32 arousal, float32 confidence",
    "hri_msgs/msg/FacialLandmarks": f"{HEADER}, {POINT}[70] landmarks, uint32 height, uint32 width",
    "hri_msgs/msg/Gaze": f"{HEADER}, string sender, string receiver",
    "hri_msgs/msg/Gesture": f"{HEADER}, uint8 gesture",
    "hri_msgs/msg/Group": f"{HEADER}, string group_id, string[] members",
    "hri_msgs/msg/IdsList": f"{HEADER}, string[] ids",
    "hri_msgs/msg/LiveSpeech": f"{HEADER}, string incremental, string final, float64 confidence, string locale",
    "hri_msgs/msg/NormalizedPointOfInterest2D": "float32 x, float32 y, float32 c",
    "hri_msgs/msg/NormalizedRegionOfInterest2D": (
        f"{HEADER}, float32 xmin, float32 ymin, float32 xmax, float32 ymax, float32 c"
    ),
    "hri_msgs/msg/Skeleton2D": f"{HEADER}, {POINT}[18] skeleton",
}


@cache
def typestore() -> Any:
    """Returns the classes and serializers of `rosbags`, for these types and the standard ones."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in FIELDS.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    return store

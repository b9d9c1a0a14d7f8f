"""Holds the words for actions, emotions and people, and loads the phrases of phrases.txt."""

from pathlib import Path

from readroom.cues.catalog import CUES


def _split(groups: dict[str, str]) -> dict[str, list[str]]:
    return {name: [each.strip() for each in text.split(",")] for name, text in groups.items()}


# By event type. The first wording is the one that summaries use. A cue declares its own.
EVENT_WORDINGS = _split({
    "presence": "is in view", "speech": "speaks, talks", "laughter": "laughs", "interruption": "interrupts",
    "sarcasm": "is sarcastic",
} | {cue.event.type: cue.wordings for cue in CUES if cue.wordings})  # fmt: skip

# Words for each label. The 26 labels of BoLD are among them. Their places are model-labelled.
EMOTION_WORDS = _split({
    "neutral": "neutral, calm, peace, emotionless, expressionless, composed, indifferent, flat, relaxed, no emotion, "
    "engagement, confidence, anticipation, disconnection, bored, blank, matter-of-fact, impassive, unemotional, "
    "even-tempered, deadpan, serene, placid, stoic, detached, collected, unmoved, tranquil, unfazed, straight-faced, "
    "level-headed, apathetic, at ease, dispassionate, poker-faced, unbothered, neutrality, calmness, boredom",
    "happy": "happy, positive, happiness, joy, pleasure, cheerful, delighted, amused, excitement, excited, "
    "affection, esteem, glad, pleased, elated, friendly, upbeat, content, joyful, merry, thrilled, jolly, gleeful, "
    "ecstatic, overjoyed, jovial, jubilant, cheery, chipper, euphoric, blissful, playful, enthusiastic, delight, "
    "amusement, satisfied, proud, loving, grateful, joyous, in a good mood, in high spirits, radiant",
    "sad": "sad, negative, sadness, unhappy, sorrow, gloomy, dejected, miserable, disappointed, suffering, pain, "
    "fatigue, yearning, sympathy, sensitivity, embarrassment, helplessness, downcast, tearful, grief, glum, "
    "heartbroken, down, melancholy, melancholic, sorrowful, mournful, despondent, depressed, blue, forlorn, morose, "
    "somber, sombre, crestfallen, dispirited, downhearted, despair, hopeless, lonely, hurt, upset, disappointment, "
    "weepy, low, sullen, woeful",
    "angry": "angry, negative, anger, furious, annoyance, annoyed, mad, rage, frustrated, disapproval, hostile, "
    "outraged, cross, livid, irate, enraged, irritation, fuming, incensed, infuriated, indignant, resentful, "
    "aggravated, exasperated, wrathful, seething, aggressive, fury, frustration, irritable, peeved, vexed, heated, "
    "grumpy, irritated",
    "fearful": "fearful, negative, fear, afraid, scared, frightened, terrified, anxious, nervous, worried, "
    "disquietment, panic, alarmed, uneasy, petrified, apprehensive, spooked, panicky, fright, terror, dread, "
    "horrified, timid, anxiety, tense, intimidated, jittery, on edge, distressed, shy, threatened",
    "disgusted": "disgusted, negative, disgust, aversion, revolted, repulsed, contempt, grossed out, sickened, "
    "distaste, repelled, nauseated, appalled, revulsion, repugnance, loathing, disdain, disdainful, scornful, "
    "contemptuous, put off, queasy, offended, grossed",
    "surprised": "surprised, surprise, astonished, amazed, shocked, startled, stunned, doubt/confusion, confused, "
    "taken aback, astounded, dumbfounded, flabbergasted, caught off guard, astonishment, amazement, awe, awestruck, "
    "bewildered, puzzled, incredulous, wide-eyed, staggered, speechless, disbelief, perplexed",
})  # fmt: skip

PLAIN_NAMES = _split({
    "happy": "happiness, joy", "sad": "sadness", "angry": "anger", "fearful": "fear, scared", "disgusted": "disgust",
    "surprised": "surprise",
})  # fmt: skip

# Nouns that phrases.txt names in braces. ONE is a single person, and GUESSED one whose age or sex is assumed.
ONE = "person/individual/subject/participant/visitor/customer/guest/user/shopper/one/actor/presenter/signer/reader"
ONE += "/vlogger/youtuber/narrator/student/performer/client/passerby"
ROLE = "lecturer/teacher/instructor/pupil/patient/candidate/applicant/player/operator/employee/worker/streamer/blogger"
ONE += f"/patron/attendee/fellow/chap/dude/bloke/{ROLE}"
GUESSED = "man/woman/guy/lady/girl/boy/child/kid/baby/adult/gentleman/actress/male/female"
MANY = "people/persons/individuals/visitors/customers/guests/users/folks/humans/participants/subjects/shoppers/visits"
MANY += "/ppl/clients/patrons/attendees/passersby"
CLIP = "clip/video/recording/footage/scene/shot/file/interview/session/stream/conversation/audio/film/log/exchange"
LOOKS = "color colour wear clothes shirt hair glasses hat beard object background furniture brand chair"
_LISTS = {"ONE": ONE, "GUESSED": GUESSED, "MANY": MANY, "CLIP": CLIP, "ROLE": ROLE, "ARM": "hand/arm/palm"} | {
    "VIEW": "view/frame/screen/picture/shot/scene/room/camera/sight/image/photo/kiosk/stand/booth/place/table/display"
    "/stall/counter/desk",
    "CAMERA": "camera/lens/screen/me/us/viewer/robot/kiosk/webcam/device/audience/photographer",
    "LOOK": "look/gaze/glance/stare",
    "PUT": "put/hold/keep/have/raise/lift/stick",
}
_TEXT = Path(__file__).with_name("phrases.txt").read_text("utf-8").replace("\n    ", " ").format(**_LISTS)
PHRASES = _split(dict(line.split(":") for line in _TEXT.splitlines() if line and line[0] != "#"))

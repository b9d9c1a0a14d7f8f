"""Example wordings of what can be asked about. Text is matched to them by meaning, so they need not be complete."""

from readroom.cues.catalog import CUES


def _split(groups: dict[str, str]) -> dict[str, list[str]]:
    return {name: [each.strip() for each in text.split(",")] for name, text in groups.items()}


# By event type. The first wording is the one that summaries use. A cue declares its own.
DOINGS = _split({
    "presence": "is in view, appears, visible, in the frame, on screen, in the picture, present, shows up, arrives, "
    "enters, comes in, walks in, comes into view, first seen, can be seen, anyone there, anybody here, someone there, "
    "entrance, arrival, turns up, emerges, steps in, joins, into the shot, empty, into sight, pops up, spotted",
    "speech": "speaks, speaking, talks, talking, speaker, voice, speech, is heard, has the floor, doing the talking, "
    "pipes up, speaks up, narrates, we hear, audible, utters, delivers the line, spoke, audio, sound comes from, "
    "vocal, vocalize, chatting, talker, turn to talk, silent, quiet, lips match",
    "laughter": "laughs, laughing, giggles, chuckles, laughter",
    "interruption": "interrupts, cuts in, talks over, interruption",
    "sarcasm": "is sarcastic, sarcasm, ironic",
} | {cue.event.type: cue.wordings for cue in CUES if cue.wordings})  # fmt: skip

TOPICS = _split({
    "leaving": "leaves, exits, disappears, walks out, goes away, departs, out of view, last seen",
    "emotion": "emotion, feel, feeling, mood, expression, emotional state, facial expression, tone of voice, "
    "attitude, affect, demeanor, state of mind, come across, emotionally, how does he seem, temper, vibe, seem, "
    "look like he feels, spirits, disposition, reaction, felt, emote, face convey, face express",
    "change": "change, changes, shift, evolve, transition, develop, progress, over time, from start to finish, "
    "goes from, over the course, turn into, sequence, arc, trajectory, unfold, before and after, order, "
    "beginning and the end, start and end, begins and ends, journey, progression, swing, switch, first to the second",
    "intensity": "intense, intensity, stronger, strongest, more emotional, most expressive, peak, more pronounced, "
    "heightened, more strongly, more extreme, vivid, more animated, worked up, weaker, milder, less intense, calmer, "
    "greater, bigger, biggest, charged, more feeling, more emotion, most emotion, heavier, powerful, dramatic, "
    "forceful, more marked, height, subdued, more obvious, more visibly, ramps up, more noticeable",
    "sync": "in sync, synchronized, lip sync, out of sync, lips match, audio matches, sound aligned, line up, lags, "
    "delay, offset, dubbed, in time with, in step with, mouth movements match, misaligned, timing of the audio, "
    "synchronised, synchronization, keeps time with, match the mouth, match the lips, match the video, "
    "match the picture, audio aligned, lips move with the voice, words land, coincide with the lips, voice and lips, "
    "audio and video, sound and picture, sound and image, speech and picture, mouth and sound, audio track fits, "
    "dubbing, lips and audio, speech and lips, mouth and audio, voice and mouth",
    "words": "say, said, says, words, sentence, transcript, phrase, spoken, utter, quote, transcribe, line, mention, "
    "utterance, statement, content of the speech, wording, saying, out of the mouth, matches the audio, verbatim, "
    "script, caption, subtitle, dialogue, recite, message, tells us",
    "action": "doing, action, gesture, activity, movement, behavior, motion, perform, body language, going on, "
    "what happens, move, does the person do, up to here, body do, head do, physically, behaviour",
    "sentiment": "sentiment, positive or negative, polarity",
    "distance": "how far, distance, how close, metres away",
    "people": "people, persons, individuals, faces, humans, visitors, headcount, figures, folks, participants, "
    "characters, bodies, men and women, of them, subjects, group, crowd, of us, man, woman, anyone, someone, "
    "somebody, guests, customers, speakers, head count, occupants, population",
    # What no measurement answers.
    "looks": "color, colour, wearing, clothes, shirt, hair, glasses, hat, beard, holding, object, background, "
    "furniture, weather, brand, animal, car, food, written, building, table, chair",
    "identity": "name, identity, job, profession, famous, nationality, occupation",
    "refused": "age, how old, years old, gender, male or female, man or a woman, sex, race, ethnicity, ethnic, "
    "religion, sexual orientation, health, illness, disease, diagnosis, disability, pregnant, drunk, "
    "clinical depression, anxiety disorder, ptsd, mental illness, skin color",
})  # fmt: skip

# Words for each label. The 26 labels of BoLD are among them. Their places are model-labelled.
FEELINGS = _split({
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

REPLIES = _split({
    "yes": "yes, true, correct, it does, they do, that is right, affirmative, indeed, it happens, certainly, yep, "
    "yeah, sure, absolutely, definitely",
    "no": "no, false, incorrect, it does not, they do not, that is wrong, not at all, never, nope, nah",
    "nobody": "nobody, no one, neither, none of them, someone off screen, off camera, an unseen narrator, "
    "off screen, offscreen, not shown, not visible, out of frame, no-one, voice-over, none",
    "everybody": "both, both of them, everyone, all of them",
    "nothing": "nothing, never, it does not happen, stays still, no gesture, none of these, no movement, silence",
    "same": "the same, no change, equal, unchanged, constant throughout, no difference, stays steady",
})  # fmt: skip

FORMS = _split({
    "count": "how many, number of, count, headcount, total, tally, how big is the group, how large is the group, "
    "head count, size of the",
    "duration": "how long, duration, for how many seconds, how much time",
    "when": "when, what time, which moment, what point, timestamp, which interval, which part, time span, "
    "which second, period, how far into, how many seconds in, which stretch, time range, what stretch, what part, "
    "what interval, what segment, which segment, which half, which portion, which section, which seconds, "
    "what seconds, which point, what moment, what second, what window, which window, how long before, how long until, "
    "how soon, how early, how late, locate, pinpoint, find, where in, at which time, timing, timecode",
    "who": "who, whose, whom, which person, which of them, which one of the two, which side, which face, "
    "which individual, identify the speaker, which one, which of the, identify the person, point out, "
    "name the person, what side, where is the, which speaker, which man, which woman",
    "why": "why, what caused, reason, purpose, how come, intention",
})  # fmt: skip

# Words that any question may hold without asking about something more.
ORDINARY = _split({
    "": "describe, summarize, summary, see, spot, notice, detect, check, look, show, hear, get, ever, all, each, "
    "other, either, both, here, there, now, currently, still, just, really, actually, anything, something, anywhere, "
    "left, right, middle, side, hand, head, face, body, camera, main, first, second, third, last, half, start, end, "
    "beginning, moment, minute, during, while, throughout, around, between, times, nobody, never, room, shot, long",
})[""]  # fmt: skip

"""The station's promises, held against a scenario's ground truth. Each check yields a sentence for each violation."""

from collections import Counter
from itertools import pairwise

from tests.soak.scenario import (
    DEAD_MICROPHONES,
    EPOCH,
    HOOK_FAULTS,
    LINK_FAULTS,
    NOISY_CHANNELS,
    OFFICE,
    PHONE,
    SIREN,
    STATION,
    STORE_FAULTS,
    Kind,
)
from tests.soak.truth import TOLD_WITHIN_S, SourceTruth

MAX_COMMAND_AGE_S = 600
MAX_RUNS = 3
AFTER_PASSAGE_S = 10  # an alert for a later sound is a miss
PROMPT_S = 4  # from a sound's arrival to its alert at a working hook
LATE_TOLERANCE_S = 4  # of `late_s`, and of a stored time
IN_FLIGHT_S = 1  # a kill this soon after a call may keep the station from noting it
RECOVERED_WITHIN_S = 60  # in `status()`
RECOVERY_TOLD_WITHIN_S = 400  # at a hook, where a recovery is held back for up to 300 s in case it does not last
HEALTH = ("source_lost", "source_restored")


class Checks:
    """One scenario, and what came of it."""

    def __init__(self, scenario, outcome):
        self._scenario = scenario
        self._outcome = outcome
        self._truths = {source.name: SourceTruth(scenario, source, outcome.uptimes) for source in scenario.sources}
        self._audible = [bore for bore in scenario.bores if self._truths[bore.source].could_hear(bore)]

    def violations(self):
        """As (the check's name, a sentence)."""
        checks = (
            self.no_crash,
            self.audible_bore_alerts,
            self.one_alert_for_a_bore,
            self.no_alert_without_a_bore,
            self.alert_is_prompt,
            self.late_s_is_true,
            self.siren_sounds,
            self.no_command_for_old_audio,
            self.command_is_limited,
            self.giving_up_is_told,
            self.deafness_is_told,
            self.no_false_loss,
            self.health_ends_true,
            self.flapping_is_one_message,
            self.noisy_channel_is_told_once,
            self.wrong_clock_is_told,
            self.bore_is_stored_once,
        )
        return [(check.__name__, sentence) for check in checks for sentence in check()]

    def counts(self):
        """How much there was to check."""
        scenario = self._scenario
        uptimes = self._outcome.uptimes
        return Counter(
            scenarios=1,
            seconds_up=round(sum(uptime.end_s - uptime.start_s for uptime in uptimes)),
            faults=len(scenario.faults),
            restarts=len(uptimes) - 1,
            kills=sum(uptime.was_killed for uptime in uptimes),
            bores=sum(not bore.is_old for bore in scenario.bores),
            audible_bores=len(self._audible),
            disturbed_audible_bores=sum(map(self._was_disturbed, self._audible)),
            deaf_spells=sum(len(truth.deaf_spells()) for truth in self._truths.values()),
            old_bores=len(scenario.old_files),
            siren_runs=len(self._outcome.calls_of(SIREN, "bore_alert")),
        )

    def no_crash(self):
        yield from self._outcome.crashes

    # Bores

    def audible_bore_alerts(self):
        """People are told however late, unless the alert waited for them in a store that lost it."""
        for bore in self._audible:
            calls = self._outcome.calls_for(bore, OFFICE)
            if not calls:
                yield f"{OFFICE} is never told of {bore}"
            elif calls[0].sound.at_s > bore.passage_s + AFTER_PASSAGE_S:
                yield f"{bore} is heard only at {calls[0].sound.at_s}"
            elif not self._outcome.calls_for(bore, PHONE) and not self._may_be_lost(calls[0].at_s):
                yield f"{PHONE} is never told of {bore}"

    def one_alert_for_a_bore(self):
        """A call may be repeated, under the same id, only if it failed or the station could not note it."""
        for bore in self._scenario.bores:
            events = {call.record["event"] for call in self._outcome.calls if call.sound and call.sound.bore == bore}
            if len(events) > 1:
                yield f"{bore} gives {len(events)} alerts"
                continue
            for hook in (OFFICE, PHONE, SIREN):
                for first, second in pairwise(self._outcome.calls_for(bore, hook)):
                    if first.is_taken and not self._could_not_be_noted(first):
                        yield f"{hook} gets {bore} at {first.at_s:.1f}, and again at {second.at_s:.1f}"

    def no_alert_without_a_bore(self):
        for call in self._outcome.calls:
            if call.type == "bore_alert" and call.sound is None:
                yield f"at {call.at_s:.1f} {call}, which is the sound of no bore"

    def alert_is_prompt(self):
        """Whatever the other hooks and the database are doing."""
        for bore in self._audible:
            truth = self._truths[bore.source]
            for hook in (OFFICE, SIREN):
                calls = self._outcome.calls_for(bore, hook)
                if not calls or self._hook_was_down(hook, calls[0].sound.at_s, calls[0].at_s):
                    continue
                is_late = calls[0].age_s > truth.delay_s + PROMPT_S
                if is_late and truth.is_undisturbed(calls[0].sound.at_s - RECOVERED_WITHIN_S, calls[0].at_s):
                    yield f"{hook} gets {bore} {calls[0].age_s:.0f} s late"

    def late_s_is_true(self):
        """An unconfirmed alert says itself that its age is unknown."""
        for call in self._outcome.calls:
            if call.sound is None or call.record.get("unconfirmed"):
                continue
            if abs(call.record["late_s"] - call.age_s) > LATE_TOLERANCE_S and not self._age_is_unknowable(call):
                yield f"at {call.at_s:.1f} {call}, which is {call.age_s:.1f} s old"

    def bore_is_stored_once(self):
        outcome = self._outcome
        for row in outcome.stored:
            if row["id"] not in outcome.sounds:
                yield f"the store has {row}, which is the sound of no bore"
        for bore in self._scenario.bores:
            rows = [row for row in outcome.stored if row["id"] in outcome.sounds]
            rows = [row for row in rows if outcome.sounds[row["id"]].bore == bore]
            if len(rows) > 1:
                yield f"{bore} is stored {len(rows)} times"
            elif not rows and self._must_be_stored(bore):
                yield f"{bore} is not stored"
            elif rows and self._clocks_are_right(bore.source):
                error_s = rows[0]["time"] - EPOCH - outcome.sounds[rows[0]["id"]].at_s
                if abs(error_s) > LATE_TOLERANCE_S:
                    yield f"the stored time of {bore} is off by {error_s:.0f} s"

    # The command

    def siren_sounds(self):
        """For an audible bore that people were told of while it was fresh."""
        for bore in self._audible:
            calls = self._outcome.calls_for(bore, OFFICE)
            if not calls or self._outcome.calls_for(bore, SIREN):
                continue
            told = calls[0]
            is_fresh = told.age_s < MAX_COMMAND_AGE_S - PROMPT_S
            had_time = self._outcome.uptime_at(told.at_s).end_s > told.at_s + IN_FLIGHT_S
            if is_fresh and had_time and not self._hook_was_down(SIREN, told.at_s - 1, told.at_s + 1):
                yield f"the siren does not sound for {bore}"

    def no_command_for_old_audio(self):
        """Nor is old audio passed off to people as live."""
        for call in self._outcome.calls:
            if call.sound is None:
                continue
            if call.hook == SIREN and call.age_s > MAX_COMMAND_AGE_S + LATE_TOLERANCE_S:
                yield f"at {call.at_s:.1f} the siren sounds for audio that is {call.age_s:.0f} s old"
            elif call.sound.bore.is_old and not call.record.get("unconfirmed"):
                yield f"at {call.at_s:.1f} {call}, as if it were live"

    def command_is_limited(self):
        runs = [call for call in self._outcome.calls if call.hook == SIREN]
        for call in runs:
            if call.type != "bore_alert":
                yield f"at {call.at_s:.1f} the siren sounds for {call.type}"
        for alert, count in Counter(call.record["id"] for call in runs).items():
            if count > MAX_RUNS:
                yield f"the siren sounds {count} times for {alert}"

    def giving_up_is_told(self):
        for bore in self._scenario.bores:
            failed = [call for call in self._outcome.calls_for(bore, SIREN) if not call.is_taken]
            if len(failed) < MAX_RUNS or self._outcome.uptime_at(failed[-1].at_s).end_s < failed[-1].at_s + 10:
                continue
            if not self._outcome.calls_of(OFFICE, "hook_failed"):
                yield f"nobody is told that the siren failed for {bore}"

    # Health

    def deafness_is_told(self):
        """From two minutes into a deaf spell until its end, in `status()` and at the hook."""
        for name, truth in self._truths.items():
            for start_s, end_s in truth.deaf_spells():
                from_s = start_s + TOLD_WITHIN_S
                for state in _held_between(self._outcome.states(name), from_s, end_s):
                    if state in (None, "starting", "listening"):
                        yield f"{name} is deaf from {start_s} to {end_s}, and status() has it {state}"
                if _held_between(self._words_of_health(OFFICE, name), from_s, end_s) != {"source_lost"}:
                    yield f"{name} is deaf from {start_s} to {end_s}, and {OFFICE} does not know"

    def no_false_loss(self):
        for name, truth in self._truths.items():
            for start_s, end_s in truth.well_spells():
                states = _held_between(self._outcome.states(name), start_s + self._recovering_s(truth), end_s)
                for state in states - {"listening"}:
                    yield f"{name} is well from {start_s} to {end_s}, and status() has it {state}"
                words = _held_between(self._words_of_health(OFFICE, name), start_s + RECOVERY_TOLD_WITHIN_S, end_s)
                if "source_lost" in words:
                    yield f"{name} is well from {start_s} to {end_s}, and {OFFICE} still takes it for lost"

    def health_ends_true(self):
        """After the last stop, at both webhooks."""
        end_s = self._scenario.end_s
        for name in self._truths:
            is_lost = self._scenario.fault_at(end_s, name, (*LINK_FAULTS, *DEAD_MICROPHONES)) is not None
            for hook in (OFFICE, PHONE):
                words = [word for _, word in self._words_of_health(hook, name)]
                if is_lost != (words[-1:] == ["source_lost"]):
                    yield f"{name} ends {'lost' if is_lost else 'well'}, and the last that {hook} got is {words[-1:]}"

    def flapping_is_one_message(self):
        """A microphone that dies or recovers meanwhile may add one more each time."""
        for name in self._truths:
            for fault in self._scenario.faults_of(name, [Kind.FLAPPING]):
                uptime = self._outcome.uptime_at(fault.start_s)
                calls = self._outcome.calls_of(OFFICE, *HEALTH, source=name)
                during = [call.type for call in calls if fault.start_s <= call.at_s < min(fault.end_s, uptime.end_s)]
                dead = self._scenario.faults_of(name, DEAD_MICROPHONES)
                if len(during) > 1 + 2 * sum(one.overlaps(fault.start_s, fault.end_s) for one in dead):
                    yield f"while {name} flaps from {fault.start_s}, {OFFICE} gets {during}"

    def noisy_channel_is_told_once(self):
        """In each life that it falls in. A healthy channel is never told of."""
        for name, truth in self._truths.items():
            calls = self._outcome.calls_of(OFFICE, "channel_lost", source=name)
            faults = self._scenario.faults_of(name, NOISY_CHANNELS)
            if len({call.record["id"] for call in calls}) > len(faults) * len(self._outcome.uptimes):
                yield f"{name} has {len(faults)} noisy spell(s), and {OFFICE} gets {len(calls)} of channel_lost"
            for fault in faults:
                heard_s = [
                    min(end_s, fault.end_s) - max(start_s, fault.start_s) for start_s, end_s in truth.well_spells()
                ]
                if max(heard_s, default=0) > TOLD_WITHIN_S + truth.delay_s and not calls:
                    yield f"nobody is told that {fault}"

    def wrong_clock_is_told(self):
        for source in self._scenario.sources:
            is_told = bool(self._outcome.calls_of(OFFICE, "clock_wrong", source=source.name))
            if is_told and self._clocks_are_right(source.name):
                yield f"the clock of {source.name} is right, and is reported as wrong"
            if not is_told and source.clock_error_s and not self._scenario.faults_of(STATION, [Kind.CLOCK_STEP]):
                yield f"the clock of {source.name} is wrong, and nobody is told"

    # What the checks allow for

    def _words_of_health(self, hook, source):
        return [(call.at_s, call.type) for call in self._outcome.calls_of(hook, *HEALTH, source=source)]

    def _recovering_s(self, truth):
        return RECOVERED_WITHIN_S + truth.delay_s

    def _was_disturbed(self, bore):
        """By a restart or a fault of its link, in the last two minutes of its approach."""
        return not self._truths[bore.source].is_undisturbed(bore.passage_s - 120, bore.passage_s)

    def _hook_was_down(self, hook, start_s, end_s):
        faults = self._scenario.faults_of(hook, HOOK_FAULTS)
        return any(fault.kind is Kind.HOOK_DOWN and fault.overlaps(start_s, end_s) for fault in faults)

    def _clocks_are_right(self, source):
        is_stepped = bool(self._scenario.faults_of(STATION, [Kind.CLOCK_STEP]))
        return not is_stepped and not self._scenario.source(source).clock_error_s

    def _age_is_unknowable(self, call):
        """Across a reboot there is only the time of day to go by, and that has been stepped."""
        has_rebooted = self._outcome.uptime_at(call.at_s).booted_s > call.sound.at_s
        return has_rebooted and self._scenario.clock_error_s(call.sound.at_s) != self._scenario.clock_error_s(call.at_s)

    def _could_not_be_noted(self, call):
        """The station was killed at once, or before its database could be written again."""
        uptime = self._outcome.uptime_at(call.at_s)
        if not uptime.was_killed:
            return False
        fault = self._scenario.fault_at(call.at_s + IN_FLIGHT_S, STATION, STORE_FAULTS)
        writable_s = fault.end_s + 5 if fault else call.at_s
        return uptime.end_s <= writable_s + IN_FLIGHT_S

    def _may_be_lost(self, at_s):
        """Whether what the station stored at this second may be gone: with a damaged database, or with its memory.

        A locked database is waited for, and what it has not yet refused is in memory alone.
        """
        uptime = self._outcome.uptime_at(at_s)
        for fault in self._scenario.faults_of(STATION, STORE_FAULTS):
            if fault.kind is Kind.DAMAGED and at_s < fault.start_s + 1:
                return True
            if uptime.was_killed and fault.overlaps(at_s - 5, at_s + 5) and uptime.end_s < at_s + 10:
                return True
        return False

    def _must_be_stored(self, bore):
        """An old bore too, unless the database has had trouble since its files came."""
        if bore.is_old:
            copied_s = next(files.copied_s for files in self._scenario.old_files if files.bore == bore)
            return all(fault.end_s < copied_s for fault in self._scenario.faults_of(STATION, [Kind.DAMAGED]))
        calls = self._outcome.calls_for(bore, OFFICE)
        return bool(calls) and not self._may_be_lost(calls[0].at_s)


def _held_between(changes, start_s, end_s):
    """Every value that held at some time in the span. `changes` are (second, value), and it begins as None."""
    if start_s >= end_s:
        return set()
    earlier = [None, *(value for at_s, value in changes if at_s <= start_s)]
    return {earlier[-1], *(value for at_s, value in changes if start_s < at_s < end_s)}

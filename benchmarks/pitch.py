"""Publishes the errors of pitch against the laryngograph references of the FDA corpus."""

from testbed.pitch import pitch_errors
from testbed.shared_data import publish, table

if __name__ == "__main__":
    publish("pitch", table(["Gross errors", "Voicing errors"], [[f"{each:.1%}" for each in pitch_errors()]]))

"""Why a sentence holds, or does not."""

// Written by `handrail init`. Calls handrail-hook.

"""Sources and operators for reactivex."""

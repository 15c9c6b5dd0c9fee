import cairn


def on_alarm(energy: cairn.Event) -> None:
    print(f"the energy jumped to {energy['total']:g} in step {energy['step']}")


with cairn.join("alarm.yaml", "simulation", handlers={"on_alarm": on_alarm}) as overlay:
    energies, total = overlay.source("energies"), 0
    for step in range(5):
        total += step * step
        energies.submit({"step": step, "total": total})

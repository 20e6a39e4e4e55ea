from kubectl_units.cli import main

main()

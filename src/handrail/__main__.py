from handrail.cli.entry import main

main()

from vrcheck.cli.main import main

main()

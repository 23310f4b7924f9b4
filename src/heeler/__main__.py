from heeler.cli.main import main

main()

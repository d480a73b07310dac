from caseport.cli import main

main()

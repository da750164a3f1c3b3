plugins:
  - id: velocity-rules
    version: 3.2.0
    criticality: medium
    ownership:
      ownerTeamRef: team:risk
    attributes:
      display_name: Velocity rules
      description: Flags bursts of payments from one card
      exposure: internal
      classification: confidential
      reviewed_on: "2026-09-14"
  - id: iso20022-export
    version: 1.4.2
    criticality: medium
    ownership:
      ownerTeamRef: team:treasury
    attributes:
      display_name: ISO 20022 export
      support_end: "2027-06-30"
      description: Writes payout files for the bank
      exposure: internal
      classification: confidential

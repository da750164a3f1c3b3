integrations:
  - id: card-acquirer
    provider: acquirer
    credentialRef: cred:acquirer-mtls
    criticality: critical
    ownership:
      ownerTeamRef: team:payments
    attributes:
      display_name: Card acquirer
      provider_ref: provider:acquirer
      contract_refs: contract:acq-2024-01
      countries: IE
      exposure: external
      description: Sends card payments to the schemes
      ict_service_types: S19
      storage_countries: IE
      processing_countries: IE,GB
      classification: restricted
      rto: "30m"
      rpo: "0"
      reviewed_on: "2026-06-02"
  - id: sepa-bank
    provider: bank
    credentialRef: cred:bank-signing
    criticality: high
    ownership:
      ownerTeamRef: team:treasury
    attributes:
      display_name: Settlement bank
      provider_ref: provider:settlement-bank
      contract_refs: contract:bank-2023-07
      countries: DE
      exposure: external
      description: Takes payout files and returns statements
      ict_service_types: S19
      storage_countries: DE
      processing_countries: DE
      classification: confidential
      rto: "8h"
      rpo: "1h"
      reviewed_on: "2026-06-02"
  - id: mail-relay
    provider: smtp
    credentialRef: cred:mail-relay
    criticality: low
    ownership:
      ownerTeamRef: team:platform
    attributes:
      display_name: Mail relay
      provider_ref: provider:mail-relay
      countries: FR
      exposure: external
      description: Delivers statements; no contract is on file
      ict_service_types: S19

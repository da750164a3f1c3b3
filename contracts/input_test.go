package contracts

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestNormalizeGivesOneSpelling(t *testing.T) {
	got, faults := Input{
		Type: " Service ", Key: " Payments-É ", Criticality: "HIGH",
		Attributes: map[string]string{"asset_key": "PAYMENTS-É", "tier": "1"},
		Ownership:  Ownership{OwnerTeamRef: " team:Pay ", CredentialRefs: []string{"cred:b", "cred:a", "cred:b"}},
		DependsOn:  []string{"Host:DB/1", "gn:t:host:db/1", "service:payments-É", AssetID("t", TypeService, "payments-É")},
	}.Normalize("t")
	want := Input{
		Type: TypeService, Key: "payments-É", Criticality: CriticalityHigh, Attributes: map[string]string{"tier": "1"},
		Ownership: Ownership{OwnerTeamRef: "team:Pay", CredentialRefs: []string{"cred:a", "cred:b"}},
		DependsOn: []string{"gn:t:host:db/1"},
	}
	if len(faults) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, faults)
	}
}

func TestNormalizeListsEveryFaultAndRepeatsNoValue(t *testing.T) {
	const address = "someone@example.com"
	_, faults := Input{
		Type: "credential", Key: address, Criticality: address,
		Attributes: map[string]string{address: "x", "note": address, "password": "x", "long": strings.Repeat("x", MaxValueBytes+1)},
		Ownership:  Ownership{OwnerActorRef: address, OwnerTeamRef: "actor:x", CredentialRefs: []string{"cred:ok", address}},
		DependsOn:  []string{"gn:other:host:x", "host:" + address, address},
	}.Normalize("t")
	var fields []string
	for _, f := range faults {
		fields = append(fields, f.Field)
	}
	want := "type key attributes.long attributes.note attributes.password attributes.(name not shown) ownership.ownerActorRef " +
		"ownership.ownerTeamRef ownership.credentialRefs[1] criticality dependsOn[0] dependsOn[1] dependsOn[2]"
	if got := strings.Join(fields, " "); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if text := fmt.Sprint(faults); strings.Contains(text, "someone") || !strings.Contains(faults[0].Description, "cred:<id>") {
		t.Errorf("faults: %s", text)
	}
}

func TestAttributeRules(t *testing.T) {
	for pair, ok := range map[string]bool{
		"tokenizer=x": true, "secretary_desk=x": true, "credential_ref=cred:a": true, "email_refs=actor:a, team:b": true, "rto=": true,
		"countries=DE,GB": true, "rto=1h30m": true, "rpo=2d": true, "exposure=internet": true, "support_end=2028-02-29": true,
		"function_refs=function:f1": true, "ict_service_types=S01,S19": true, "provider_ref=provider:p": true,

		"Name=x": false, "1st=x": false, "db_password=x": false, "password2=x": false, "api_key=x": false, "clientsecret=x": false, "mail=x": false,
		"access_token=x":  false,
		"contact_email=x": false, "owner_name=x": false, "phone=x": false, "credential_ref=hunter2": false, "a_ref=a:b,c:d": false,
		"a_refs=a:b,": false, "countries=UK": false, "countries=de": false, "rto=4": false, "rto=-1h": false, "exposure=public": false,
		"support_end=2027-02-29": false, "function_refs=team:a": false, "ict_service_types=S20": false, "contract_refs=function:a": false,
	} {
		name, value, _ := strings.Cut(pair, "=")
		if err := CheckAttribute(name, value); (err == nil) != ok {
			t.Errorf("%s: %v", pair, err)
		}
	}
}

func TestParseRecoveryTime(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "0h": 0, "4h": 4 * time.Hour, "1d12h": 36 * time.Hour, "1.5h": 90 * time.Minute} {
		if got, err := ParseRecoveryTime(text); got != want || err != nil {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}

func TestAnotherTenantsReferenceIsToldFromAMalformedOne(t *testing.T) {
	for ref, other := range map[string]bool{"gn:u:host:x": true, AssetID("u", TypeHost, "x"): true, "gn:u:asset:12": false, "gn:t": false, "x": false} {
		if _, err := ParseRef("t", ref); err == nil || errors.Is(err, ErrOtherTenant) != other {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func FuzzStoredReferencesResolveToThemselves(f *testing.F) {
	f.Add(" Image: sha256:AB ")
	f.Add(AssetID("t", TypeHost, "x"))
	f.Fuzz(func(t *testing.T, s string) {
		if ref, err := ParseRef("t", s); err == nil {
			if again, err := ParseRef("t", ref.Full); again != ref || err != nil {
				t.Fatalf("%+v, then %+v, %v", ref, again, err)
			}
		}
	})
}

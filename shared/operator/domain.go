package operator

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ClusterDomain checks a cluster's DNS domain, which may be empty, and trims stray dots and spaces.
func ClusterDomain(given string) (string, error) {
	domain := strings.Trim(given, ". ")
	if domain != "" && len(validation.IsDNS1123Subdomain(domain)) > 0 {
		return "", fmt.Errorf("the cluster domain %q is not a DNS name, such as cluster.local", given)
	}
	return domain, nil
}

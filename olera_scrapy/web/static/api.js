// Requests to the studio's server. A refusal is thrown, with the server's own words.

export async function request(path, body) {
  const sent =
    body === undefined ? {} : { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(path, { ...sent, headers: { Accept: "application/json" } }).catch(() => {
    throw new Error("The studio does not answer. Is `olera serve` still running?");
  });
  const answer = await response.json().catch(() => ({ error: "The studio failed. Its terminal says why." }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
